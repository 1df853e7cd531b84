import pytest

from cldiff.dataset.select.albums import albums


def works(names):
    ids = [f"scans:{name.strip()}.jpg" for name in names.split(",")]
    found = albums(ids)
    return [found.get(work_id, work_id) for work_id in ids]


@pytest.mark.parametrize(
    "names",
    [
        "title-leaf-1, title-leaf-2, Title_Leaf_10, title leaf 3 - Bamboo, TitleLeaf4, title (leaf B), title",
        "train/title-leaf-1, test/title-leaf-2",
        "Shitao/leaf-1, Shitao/leaf 2",
        "scroll-section-1, scroll-section-ii, scroll (detail), scroll_detail_2",
        "1979.27.1, 1979.27.2, Ming/1979.27.10_web, Spring 1979.27.3a, 1979.27",
        "13.220.1, 13.220.2",
        "F1911.162a, F1911.162b",
        "B69D52.1, B69D52.2",
        "A123.1, A123.2",
        "shitao-d001430-0, shitao-d001430-10",
        "shitao-album-1, shitao-album-page-2",
        "山水册之一, 山水册之十二, 山水册第3开, 山水册页05, 山水册（其四）",
        "早春图, 早春图局部, 早春图（局部２）",
    ],
)
def test_the_parts_of_one_work_are_grouped(names):
    assert len(set(works(names))) == 1


@pytest.mark.parametrize(
    "names",
    [
        "IMG_0001, IMG_0002, DSC01234, DSC01235, P1010001, P1010002, IMG.0001, IMG.0002, scan (1), scan (2)",
        "PXL_20240315_101010123, PXL_20240315_101011456, 20240315-1, 20240315-2",
        "2024-03-15 10.22.31, 2024-03-15 10.22.45, 2024.03.15, 2024.03.16, 2024.11.12_001, 2024.11.12_002",
        "01, 02, Ming/01, Ming/02, Qing/01, 1.1, 1.2, leaf-1, leaf-2, train/leaf-3, train/leaf-4",
        "Ming/landscape-leaf-1, Qing/landscape-leaf-1, album-1-leaf-1, album-2-leaf-1, album1-01, album2-01",
        "1953.126, 1953.127, 13.220, 13.221, F1911.162, F1911.163, 1979.27.1, 1979.28.1",
        "landscape-1, landscape-2, mountain-view-1, mountain-view-2, catalogue-page-1, catalogue-page-2",
        "rampart-1, rampart-2, spring-party, spring-parts, 山水1, 山水2, met-36004, met-36005",
    ],
)
def test_other_works_stay_apart(names):
    found = works(names)
    assert len(set(found)) == len(found)


def test_a_stated_work_id_is_obeyed():
    assert albums(["scans:1979.27.1", "scans:title-leaf-1", "met:1989.363.1"]) == {}
