"""A collection on disk, laid out as the fetch stage leaves it."""

import io
from collections import defaultdict
from hashlib import sha256

from cldiff.collect.records import finish
from cldiff.dataset.select.settings import DedupeSettings
from cldiff.dataset.select.works import select
from cldiff.files import read_jsonl
from cldiff.images import xmp
from tests.dataset.pictures import picture

DEFAULTS = {"min_side": 128, "min_sharpness": 0.55, "val": 0.05, "test": 0.1, "include": (), "exclude": ()}


def as_result(image):
    """The bytes of a file that CLDiff made."""
    record = {"RecordFormat": "1", "Scale": "2", "Texture": "0.5"}
    image.save(file := io.BytesIO(), "JPEG", quality=92, xmp=xmp.renew(b"", record))
    return file.getvalue()


def extras(kept):
    return {key for key in kept if not key.startswith("base/")}


class Collection:
    def __init__(self, root):
        self.root, self.out, self.ledger = root, root / "works", root / "splits.jsonl"
        self.rows, self.skipped, self.problems = defaultdict(list), defaultdict(list), {}

    def add(self, key, content, **fields):
        """`content` is an image, a seed for one, or a file's bytes."""
        source, name = key.split("/", 1)
        if not isinstance(content, bytes):
            (picture(content) if isinstance(content, int) else content).save(file := io.BytesIO(), "JPEG", quality=92)
            content = file.getvalue()
        digest = sha256(content).hexdigest()
        (self.root / source).mkdir(exist_ok=True)
        (self.root / source / digest).write_bytes(content)
        row = {"file": digest, "sha256": digest, "source": source, "id": name, "work": key, "split": None}
        self.rows[source].append(row | fields)

    def replace(self, source, contents):
        """The source as a folder that holds just these files, by name."""
        self.rows[source] = []
        for name, content in contents.items():
            self.add(f"{source}/{name}", content, work=f"{source}:{name}")
        return self

    def add_one_work_a_side(self):
        for seed, side in enumerate(("train", "val", "test"), 1000):
            self.add(f"base/{side}", seed, split=side)
        return self

    def select(self, without=(), **settings):
        """The kept images by key."""
        sources = [source for source in self.rows if source not in without]
        for source in sources:
            index = self.root / source / "index.jsonl"
            finish(index, self.rows[source], self.skipped[source], self.problems.get(source))
        folders = [self.root / source for source in sources]
        chosen = DedupeSettings(**DEFAULTS | settings)
        self.summary = select(chosen, folders, self.out, self.ledger, self.root / "cache")
        return {f"{row['source']}/{row['id']}": row for row in read_jsonl(self.out / "works.jsonl")}

    def sides(self, **options):
        return {key: row["split"] for key, row in self.select(**options).items()}
