import json
import sys
from pathlib import Path

ROWS = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
TEXTS, LABELS = [row["text"] for row in ROWS], [row["label"] for row in ROWS]
