import type { FromWebview, ToWebview } from "../server/messages";
import { PreviewPage } from "./preview-page";

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void };

const host = acquireVsCodeApi();
const page = new PreviewPage(document.body, (message) => host.postMessage(message));

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  switch (data.type) {
    case "show": {
      page.show(data);
      return;
    }
    case "status": {
      page.setStatus(data.status);
      return;
    }
  }
});
host.postMessage({ type: "ready" });
