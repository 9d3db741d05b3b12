"""The table of sprites that follows a command which makes a result."""

from spritecore.cli.report import Reporter
from spritecore.formats.wording import counted, frame_ranges
from spritecore.model.scene import Scene


def headline(scene: Scene) -> str:
    backgrounds = sum(sprite.is_background for sprite in scene.sprites)
    layers = counted(len(scene.sprites) - backgrounds, "sprite")
    if backgrounds:
        layers += f" and {counted(backgrounds, 'background')}"
    return f"{layers}, {scene.width}x{scene.height}, {counted(scene.frame_count, 'frame')} at {scene.fps:.5g} fps"


def summarise(scene: Scene, reporter: Reporter) -> None:
    rows = [("Name", "Texture", "Keys", "Confidence", "Doubtful frames")]
    for sprite in scene.sprites:
        content = {"picture": "", "pictures": f", flexible ({len(sprite.textures)})", "video": ", video"}
        texture = "{}x{}".format(*sprite.size) + content[sprite.content]
        keys = sum(len(curve.keys) for curve in (sprite.motion.curves | sprite.effects.curves()).values())
        doubts = frame_ranges(scene.first_frame + frame for frame in sprite.doubtful_frames)
        rows.append((sprite.name, texture, str(keys), f"{sprite.confidence:.0%}", doubts))
    name_width, texture_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    reporter.say(f"{headline(scene)}. From back to front:")
    for name, texture, key_count, confidence, doubts in rows:
        line = f"  {name:<{name_width}}  {texture:<{texture_width}}  {key_count:>4}  {confidence:>10}  {doubts}"
        reporter.say(line.rstrip())
    for note in scene.notes:
        reporter.note(note)
