// Tiles are taken from beside this page, wherever it has been copied. Without the library, the preview stays.
const here = new URL(".", location).href.slice(0, -1);
say($("#size"), "size", info);
say($("#other-address"), "other_address", { address: info.id });
$("#other-address").hidden = unescape(here) === unescape(info.id);

if (window.OpenSeadragon) {
  const viewer = OpenSeadragon({
    element: $("#viewer"), tileSources: [{ ...info, id: here }], showNavigationControl: false,
    drawer: "canvas", // WebGL refuses tiles from a disk.
    maxZoomPixelRatio: 4 * devicePixelRatio, visibilityRatio: 1, animationTime: 0.5,
  });
  const { viewport } = viewer;
  const zoom = (to) => () => viewport.zoomTo(to()).applyConstraints();
  viewer.addHandler("open", () => {
    $("#viewer > img").remove();
    $("nav").hidden = false;
    if (!handscroll) return;
    const height = info.height / info.width, width = Math.min(height * viewport.getAspectRatio(), 1);
    viewport.fitBoundsWithConstraints(new OpenSeadragon.Rect(1 - width, 0, width, height), true);
  });
  $("#zoom-in").onclick = zoom(() => 2 * viewport.getZoom());
  $("#zoom-out").onclick = zoom(() => viewport.getZoom() / 2);
  $("#zoom-full").onclick = zoom(() => viewport.imageToViewportZoom(1));
  $("#zoom-whole").onclick = () => viewport.goHome();
  addEventListener("keydown", (event) => event.key === "1" && $("#zoom-full").click());
}
