import type { FromWebview, ToWebview } from "../server/messages";
import { PreviewPage } from "./preview-page";

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void };

const host = acquireVsCodeApi();
const page = new PreviewPage(document.body, (message) => host.postMessage(message));

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  switch (data.type) {
    case "show":
      return page.show(data);
    case "status":
      return page.setStatus(data.status);
  }
});
host.postMessage({ type: "ready" });
