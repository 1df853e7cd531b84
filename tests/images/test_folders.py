from cldiff.images import folders


def test_walking(tmp_path):
    root = tmp_path / ".scans"
    for name in (
        "b.JP2",
        "a/c.heic",
        "a/notes.txt",
        "a/._c.heic",
        ".git/d.png",
        "@eaDir/e.jpg",
        "out/f.png",
        "Thumbs.db",
    ):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (tmp_path / "other").mkdir()
    (tmp_path / "other/g.tif").touch()
    (root / "link").symlink_to(tmp_path / "other")
    (root / "a/circle").symlink_to(root)

    def names(paths):
        return [path.relative_to(root).as_posix() for path in paths]

    followed = folders.walk(root, leave_out=[root / "out"])
    assert (names(followed.images), names(followed.others)) == (["a/c.heic", "b.JP2", "link/g.tif"], ["a/notes.txt"])
    plain = folders.walk(root, follow_links=False)
    assert (names(plain.images), names(plain.links)) == (["a/c.heic", "b.JP2", "out/f.png"], ["a/circle", "link"])
    assert [error.filename for error in folders.walk(root / "gone").unreadable] == [str(root / "gone")]


def test_names_in_an_archive():
    names = ["./a/b.TIF", "__MACOSX/a/b.tif", "a/.b.tif", "a/b.pdf"]
    assert list(filter(folders.is_image, names)) == names[:1]
