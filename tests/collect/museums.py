"""Stand-ins for the collection services, with the paging and the traps that each is documented to have.

Each function serves `works`, a list of lists of image URLs, and gives the settings of a source that reads it.
Each adds one object whose rights forbid its use. Pages are short, so that a few works take several.
"""

import json

from tests.collect.servers import Answer

PAGE = 2
KEY = "5ec2e7-0000-4a11-9b3c-5ec2e75ec2e7"


def _with_forbidden(site, works):
    return [(n, urls, n < len(works)) for n, urls in enumerate([*works, [f"{site.url}/forbidden.jpg"]])]


def _page(items, start):
    return items[int(start) : int(start) + PAGE]


def met(site, works):
    for n, urls, free in _with_forbidden(site, works):
        site.routes[f"/met/v1/objects/{n}"] = {
            "objectID": n,
            "accessionNumber": f"1981.{n}a–h",
            "isPublicDomain": free,
            "primaryImage": urls[0],
            "additionalImages": urls[1:],
            "title": f"<i>Landscape</i> {n}",
            "culture": "China",
            "artistPrefix": "Attributed to",
            "artistDisplayName": "Guo Xi",
            "objectDate": "ca. 1080",
            "creditLine": "Gift",
            "objectURL": f"https://museum.example/{n}",
            "tags": None,
        }
    ids = [*range(len(works) + 1), 999_999]  # The last answers 404.
    site.routes["/met/v1/search"] = Answer(410, b'{"message": "retired"}')
    site.routes["/met/v1.1/search"] = lambda r: {
        "total": len(ids) + 3,
        "objectIDs": _page(ids, r.query["offset"]) or None,
    }
    return {"kind": "met", "url": f"{site.url}/met"}


def cleveland(site, works):
    def sizes(url):
        """An image is its URL, or its entry as Cleveland gives it."""
        if isinstance(url, dict):
            return url
        return {"annotation": None, "web": {"url": f"{site.url}/small.jpg"}, "print": {"url": url, "width": "3400"}}

    items = [
        {
            "id": n,
            "accession_number": f"1959.{n}",
            "share_license_status": "CC0" if free else "Copyrighted",
            "title": f"Landscape {n}",
            "creators": [{"description": "Guo Xi", "qualifier": None}],
            "creation_date": "ca. 1080",
            "url": f"https://museum.example/{n}",
            "images": sizes(urls[0]),
            "alternate_images": [sizes(url) for url in urls[1:]],
        }
        for n, urls, free in _with_forbidden(site, works)
    ]
    site.routes["/cma/artworks/"] = lambda r: {"info": {"total": len(items)}, "data": _page(items, r.query["skip"])}
    return {"kind": "cleveland", "url": f"{site.url}/cma"}


def _freer(site, n, urls, free, topic="Chinese Art"):
    media = [
        {
            "type": "Images",
            "usage": {"access": "CC0" if free else "Usage conditions apply"},
            "content": f"{site.url}/small.jpg",
            "resources": [{"label": "Screen Image", "url": "x"}, {"label": "High-resolution JPEG", "url": url}],
        }
        for url in urls
    ]
    texts = {
        "topic": [{"label": "Topic", "content": topic}],
        "objectType": [{"label": "Type", "content": "Painting"}],
        "name": [{"label": "Previous owner", "content": "C. L. Freer"}, {"label": "Artist", "content": "Guo Xi"}],
        "date": [{"label": "Date", "content": "ca. 1080"}],
    }
    about = {"record_ID": f"fsg_F1916.{n}", "guid": f"https://museum.example/{n}", "online_media": {"media": media}}
    content = {"freetext": texts, "descriptiveNonRepeating": about | {"metadata_usage": {"access": "CC0"}}}
    return {"url": f"edanmdm:fsg_F1916.{n}", "title": f"Landscape {n}", "content": content}


def smithsonian(site, works, folder="nmaa"):
    items = [_freer(site, *work) for work in _with_forbidden(site, works)]
    items.append(_freer(site, 999, [f"{site.url}/forbidden.jpg"], True, "Japanese Art"))
    parts = ["\n".join(map(json.dumps, _page(items, start))) for start in range(0, len(items) + PAGE, PAGE)]
    files = [site.add(f"/si/{folder}/{n:02x}.txt", part.encode()) for n, part in enumerate(parts)]
    own = site.add(f"/si/{folder}/index.txt", "\n".join([*files, ""]).encode())
    return {
        "kind": "smithsonian",
        "url": site.add("/si/index.txt", f"{site.url}/si/nmaahc/index.txt\n{own}\n".encode()),
    }


def smithsonian_api(site, works):
    items = [_freer(site, *work) for work in _with_forbidden(site, works)]

    def search(request):
        if request.headers.get("X-Api-Key") != KEY:
            return {"error": {"code": "API_KEY_INVALID", "message": f"{request.headers.get('X-Api-Key')} is invalid"}}
        return {"status": 200, "response": {"rows": _page(items, request.query["start"]), "rowCount": len(items)}}

    site.routes["/si/search"] = search
    return {"kind": "smithsonian_api", "url": f"{site.url}/si"}


def _as_service(site, urls, size):
    """Bases whose full image redirects to each URL."""
    bases = [f"/base/{url.rpartition('/')[2]}" for url in urls]
    for base, url in zip(bases, urls, strict=True):
        site.routes[f"{base}/full/{size}/0/default.jpg"] = Answer(303, headers={"Location": url})
    return [site.url + base for base in bases]


def harvard(site, works):
    items = [
        {
            "objectid": n,
            "title": f"Landscape {n}",
            "people": [{"role": "Artist", "displayname": "Guo Xi"}],
            "dated": "ca. 1080",
            "url": f"https://museum.example/{n}",
            "classification": ["Paintings", "Paintings with Calligraphy", "Albums"][n % 3],
            "copyright": None,
            "imagepermissionlevel": 0 if free else 1,
            "images": [{"baseimageurl": base, "copyright": "Harvard"} for base in _as_service(site, urls, "full")],
        }
        for n, urls, free in _with_forbidden(site, works)
    ]

    def objects(request):
        if request.query.get("apikey") != KEY:
            return Answer(401, b"Unauthorized")
        page = int(request.query["page"])
        found = [item for item in items if item["classification"] in request.query["classification"].split("|")]
        more = {"next": f"{site.url}/ham/object?apikey={KEY}&page={page + 1}"} if page * PAGE < len(found) else {}
        return {"info": {"totalrecords": len(found), **more}, "records": _page(found, (page - 1) * PAGE)}

    site.routes["/ham/object"] = objects
    return {"kind": "harvard", "url": f"{site.url}/ham", "accept_terms": True}


def princeton(site, works):
    for n, urls, free in _with_forbidden(site, works):
        site.routes[f"/pu/objects/{n}"] = {
            "objectid": n,
            "department": "Asian Art",
            "classification": "Paintings",
            "displaytitle": f"Landscape {n}",
            "displaymaker": "Guo Xi",
            "displaydate": "ca. 1080",
            "cultureterms": [{"culture": "Chinese"}],
            "nowebuse": str(not free),
            "media": [{"uri": base, "mediatypeid": 1} for base in _as_service(site, urls, "max")],
        }
    hits = [{"_source": {"objectid": n}} for n in range(len(works) + 1)]
    site.routes["/pu/search"] = lambda r: {
        "hits": {"total": {"value": len(hits)}, "hits": _page(hits, r.query["from"])}
    }
    return {"kind": "princeton", "url": f"{site.url}/pu", "accept_unlicensed": True}


def wikimedia(site, works, sizes=None):
    """`sizes` gives the width and height of some files, whose thumbnails are at /thumb/0 and so on."""

    def page(n, url, free):
        about = {"License": "pd" if free else "cc-by-sa-4.0", "Artist": "<a href='/x'>Guo Xi</a>"}
        about |= {"ObjectName": f"Landscape {n}<div style='display: none;'>label QS:Len</div>"}
        about |= {"DateTimeOriginal": "ca. 1080"}
        info = {"url": url, "descriptionurl": f"https://museum.example/{n}"}
        info |= {"extmetadata": {name: {"value": value} for name, value in about.items()}}
        width, height = (sizes or {}).get(n, (48, 40))
        info |= {"width": width, "height": height, "size": 5000, "sha1": f"{n:040}"}
        info |= {"thumburl": f"{site.url}/thumb/{n}" if width > 3840 else url}
        return {"pageid": n, "title": f"File:{n}.jpg", "imageinfo": [info]}

    files = [(url, free) for _, urls, free in _with_forbidden(site, works) for url in urls]
    items = [page(n, *file) for n, file in enumerate(files)]

    def query(request):
        if request.query["iiurlwidth"] != "3840":
            return Answer(400, b"Use a standard size")
        start = int(request.query.get("gsroffset", 0))
        pages = {str(item["pageid"]): item for item in _page(items, start)}
        if "iicontinue" not in request.query:
            bare = {key: {"pageid": item["pageid"], "title": item["title"]} for key, item in pages.items()}
            return {"continue": {"iicontinue": "a|b", "gsroffset": start, "continue": "||"}, "query": {"pages": bare}}
        more = {"continue": {"gsroffset": start + PAGE, "continue": "gsroffset||"}} if start + PAGE < len(items) else {}
        return {**more, "query": {"pages": pages}}

    return {"kind": "wikimedia", "url": site.add("/w/api.php", query)}


def baidu(site, works):
    letters = str.maketrans("abcdefghijklmnopqrstuvw1234567890", "wkv1ju2it3hs4g5rq6fp7eo8dn9cm0bla")
    urls = [url.translate(letters) for work in works for url in work]
    urls = [url.replace(":", "_z2C$q").replace(".", "_z&e3B").replace("/", "AzdH3F") for url in urls]

    def search(request):
        found = _page(urls, int(request.query["pn"]) // 30 * PAGE) or urls[:PAGE]  # Past the end, results repeat.
        data = [{"objURL": url, "fromPageTitleEnc": "TITLE"} for url in found]
        return json.dumps({"data": [*data, {}]}).replace("TITLE", "Guo Xi\\'s\t山水 \\\\").encode()

    return {"kind": "baidu", "url": site.add("/search/acjson", search), "accept_unlicensed": True}
