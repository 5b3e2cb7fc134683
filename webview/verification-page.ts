import { withNames } from "./dom";
import type { Host } from "./host";
import { ModelPage } from "./model-page";
import { VerificationView } from "./verification";

export class VerificationPage extends ModelPage {
  constructor(host: Host) {
    super(host);
    const verification = new VerificationView(host, true);
    this.addActions(...verification.buttons);
    this.main.className = "report";
    this.main.append(verification.element);
    host.on("title", ({ title }) => this.title.replaceChildren(...withNames(title)));
  }
}
