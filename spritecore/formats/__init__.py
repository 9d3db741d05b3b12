"""The result folder and the export formats."""
