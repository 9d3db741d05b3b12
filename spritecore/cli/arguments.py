"""Every command and option. A command's handler is named as "module.function", and imported only to run it."""

from argparse import Action, ArgumentParser
from pathlib import Path
from typing import Any, NoReturn, get_args

from spritecore.bench.plan import CRELLO, Plan, budget
from spritecore.cli import values
from spritecore.formats.exports import FORMATS, PUBLISHABLE
from spritecore.model.settings import DEFAULT_SEGMENTER, Device, Quality, Solver

CLIP_HELP = "a video, GIF, APNG or WebP; or an image sequence, as its folder, its first image or name####.png"


class UsageError(Exception):
    """The command line itself is wrong."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class ShowVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> NoReturn:
        from importlib.metadata import version

        print("spritecore", version("spritecore"))
        parser.exit()


def build_parser() -> Parser:
    parser = Parser(
        prog="spritecore",
        description="Split a flat video of an animated graphic into editable, keyframed sprites.",
        epilog="To try it: `spritecore sample -o ad`, then `spritecore decompose ad/clip.mp4 -o ad-sprites`.",
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, handler: str, summary: str) -> Parser:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
        command.set_defaults(handler=handler)
        return command

    _decompose(add("decompose", "solve.decompose", "split clips into sprites"))
    _detect(add("detect", "solve.detect", "find the animated elements, and write their boxes for review"))
    _render(add("render", "deliver.render", "render a result as a video, a GIF or frames"))
    _export(add("export", "deliver.export", "write a result as Lottie, SVG, EXR, PNG sequences or baked matrices"))
    _publish(add("publish", "deliver.publish", "check a result and export it into the next version folder"))
    _refit(add("refit", "edit.refit", "fit a result's keys again, to another tolerance"))
    _split(add("split", "edit.split", "split a sprite into parts that keep its motion"))
    _merge(add("merge", "edit.merge", "merge sprites that move together"))
    _probe(add("probe", "solve.probe", "print a clip's size, rate and length as one line of JSON"))
    _sample(add("sample", "trial.sample", "make a sample ad and its boxes"))
    _fetch_model(add("fetch-model", "installation.fetch_model", "download the segmentation model"))
    add("doctor", "installation.doctor", "check the installation, and show the device that jobs will use")
    _bench(add("bench", "trial.bench", "score this solver and the paper's on clips with known sprites"))
    for command in commands.choices.values():
        _reporting(command)
    return parser


def _decompose(command: Parser) -> None:
    command.add_argument("clips", nargs="+", type=Path, metavar="CLIP", help=CLIP_HELP)
    _output(command, "DIR", "the result folder; with several clips, the folder that holds a result for each")
    command.add_argument(
        "--boxes",
        metavar="FILE",
        help="a boxes file, in whose name {folder} and {stem} stand for the clip's; without boxes, sprites are found",
    )
    command.add_argument(
        "--box",
        type=values.box,
        action="append",
        default=[],
        metavar="FRAME:X0,Y0,X1,Y1[:NAME]",
        help="a sprite on a frame (from 0), in pixels from the top-left corner; may be repeated",
    )
    solver = _solving(command)
    _tolerance(solver)
    solver.add_argument("--solver", choices=get_args(Solver), default="default", help="`paper` is the slow baseline")


def _detect(command: Parser) -> None:
    command.add_argument("clip", type=Path, metavar="CLIP", help=CLIP_HELP)
    _output(command, "FILE", "the boxes file")
    _solving(command)


def _probe(command: Parser) -> None:
    command.add_argument("clip", type=Path, metavar="CLIP", help=CLIP_HELP)
    _fps(command)


def _render(command: Parser) -> None:
    _result(command)
    _output(command, "FILE", ".mp4 or .mkv (H.264); or, with alpha, .mov (ProRes 4444), .webm, .gif or folder/####.png")
    command.add_argument(
        "--hide", action="append", default=[], metavar="NAME", help="leave out a sprite; may be repeated"
    )
    command.add_argument("--no-background", action="store_true", help="leave out the backgrounds")
    command.add_argument("--no-sound", action="store_true", help="leave out the source's sound")
    _video(command)
    command.add_argument("--device", choices=get_args(Device), help="has no effect: rendering runs on the CPU")


def _export(command: Parser) -> None:
    _result(command)
    command.add_argument("--format", required=True, choices=FORMATS)
    _output(command, "DIR", "the folder for the export")


def _publish(command: Parser) -> None:
    _result(command)
    command.add_argument("--to", required=True, type=Path, metavar="ROOT", help="the folder that holds the versions")
    command.add_argument("--formats", required=True, type=values.names, metavar="A,B", help=", ".join(PUBLISHABLE))
    command.add_argument("--strict", action="store_true", help="fail on a warning too, such as a doubtful sprite")
    command.add_argument(
        "--plugins",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="more pyblish plug-ins; may be repeated",
    )
    summary = "what an editor could not put in the result, to be kept as a warning; may be repeated"
    command.add_argument("--left-out", action="append", default=[], metavar="SENTENCE", help=summary)
    _video(command)


def _refit(command: Parser) -> None:
    _result(command)
    _tolerance(command)
    command.add_argument("--discard-edits", action="store_true", help="also replace keys that were edited by hand")
    _edited_result(command)


def _split(command: Parser) -> None:
    _result(command)
    command.add_argument("--sprite", required=True, metavar="NAME")
    how = command.add_mutually_exclusive_group()
    how.add_argument("--box", type=values.corners, metavar="X0,Y0,X1,Y1", help="the part to cut off, in texture pixels")
    how.add_argument("--pieces", choices=("words", "letters", "lines"), default="words", help="default: words")
    _edited_result(command)


def _merge(command: Parser) -> None:
    _result(command)
    command.add_argument("--sprite", required=True, action="append", metavar="NAME", help="give two or more")
    _edited_result(command)


def _sample(command: Parser) -> None:
    _output(command, "DIR", "the folder for clip.mp4 and boxes.json")
    command.add_argument("--size", type=values.size, metavar="WxH", help="in pixels")


def _bench(command: Parser) -> None:
    _output(command, "DIR", "the folder for the table, the figures as JSON, and the plot")
    clips = command.add_argument_group("clips")
    clips.add_argument("--clips", type=values.count, metavar="N", help="default: 8 generated, or the whole split")
    clips.add_argument("--size", type=values.size, metavar="WxH", help="of generated clips (default: the paper's)")
    clips.add_argument("--frames", type=values.count, default=Plan.frames, metavar="N", help="default: %(default)s")
    clips.add_argument("--crello", nargs="?", const=CRELLO, metavar="NAME", help="Crello Animation: hub name or folder")
    clips.add_argument("--split", choices=("val", "test"), default=Plan.split, help="default: %(default)s")
    runs = command.add_argument_group("runs")
    runs.add_argument("--qualities", type=values.qualities, default=Plan.qualities, metavar="A,B", help="default: all")
    summary = "for the paper's solver: a multiple of our time, seconds, steps, or 0 for none (default: %(default)s)"
    runs.add_argument("--budget", type=budget, default=Plan.budget, metavar="20x|600s|11000", help=summary)
    runs.add_argument("--ablations", action="store_true", help="add the rows of the paper's Table 2")
    runs.add_argument("--noise-study", action="store_true", help="add the careless boxes of the paper's section 6.5")
    runs.add_argument("--lpips", action="store_true", help="add the perceptual error")
    _machinery(runs)


def _fetch_model(command: Parser) -> None:
    command.add_argument("--segmenter", default=DEFAULT_SEGMENTER, metavar="NAME", help="default: %(default)s")


def _result(command: Parser) -> None:
    command.add_argument("result", type=Path, metavar="RESULT", help="a folder that `decompose` wrote")


def _video(command: Parser) -> None:
    command.add_argument("--quality", default="good", metavar="NAME", help="draft, good (the default) or best")
    summary = "make videos from this folder's numbered PNGs, which another program drew of the result"
    command.add_argument("--rendered", type=Path, metavar="DIR", help=summary)


def _output(command: Parser, kind: str, summary: str) -> None:
    command.add_argument("-o", "--output", required=True, type=Path, metavar=kind, help=summary)
    command.add_argument("--overwrite", action="store_true", help="replace an earlier output")


def _edited_result(command: Parser) -> None:
    _output(command, "DIR", "the new result folder")
    command.add_argument("--no-preview", action="store_true", help="leave out preview.png")


def _solving(command: Parser) -> Any:
    """The options that `decompose` and `detect` share. Returns the solver's group."""
    clip = command.add_argument_group("reading the clip")
    clip.add_argument(
        "--frames", type=values.frame_range, metavar="FIRST:LAST", help="both included; they count from 0"
    )
    _fps(clip)
    clip.add_argument(
        "--matrix", choices=("bt601", "bt709"), help="the colour matrix, if the file's is wrong or missing"
    )
    summary = "what the file's values are, by an OpenColorIO name; sRGB takes them as they are"
    clip.add_argument("--colour-space", metavar="NAME", help=summary)
    clip.add_argument("--ocio", metavar="CONFIG", help="the OpenColorIO configuration that has that name")
    clip.add_argument("--alpha", choices=("straight", "premultiplied"), help="if it is not what players assume")
    solver = command.add_argument_group("solving")
    solver.add_argument("--quality", choices=get_args(Quality), default="normal", help="default: normal")
    _machinery(solver)
    return solver


def _machinery(group: Any) -> None:
    group.add_argument("--device", choices=get_args(Device), default="auto", help="default: auto")
    group.add_argument("--seed", type=values.seed, default=0, metavar="N", help="default: 0")
    group.add_argument(
        "--segmenter",
        type=values.segmenter,
        default=DEFAULT_SEGMENTER,
        metavar="NAME",
        help="a SAM 2.1 model or folder, or `none` to work on colour alone (default: %(default)s)",
    )


def _fps(group: Any) -> None:
    summary = "an image sequence's rate (default: 24), or the rate at which to sample a video"
    group.add_argument("--fps", type=values.rate, metavar="RATE", help=summary)


def _tolerance(group: Any) -> None:
    summary = "how far keys may stray from the measured motion; 0 keys every frame (default: suits the clip's size)"
    group.add_argument("--tolerance", type=values.amount, metavar="PIXELS", help=summary)


def _reporting(command: Parser) -> None:
    group = command.add_argument_group("reporting")
    group.add_argument("--verbose", action="store_true", help="print each stage's time, and a traceback on failure")
    group.add_argument("--json", action="store_true", help="print only JSON lines, for another program")
    group.add_argument("--watch-stdin", action="store_true", help="cancel when standard input closes")
