import type { PageKind } from "../server/protocol";
import { showGraphPage } from "./graph/page";
import { Host } from "./host";
import { PreviewPage } from "./preview/page";
import { ProfilePage } from "./profile-page";
import { ReportPage } from "./report-page";
import { TensorPage } from "./tensor/page";
import { TuningPage } from "./tuning-page";
import { VerificationPage } from "./verification-page";

const pages: Record<PageKind, () => unknown> = {
  preview: () => new PreviewPage(new Host()),
  profile: () => new ProfilePage(new Host()),
  report: () => new ReportPage(new Host()),
  verification: () => new VerificationPage(new Host()),
  tensor: () => new TensorPage(new Host()),
  tuning: () => new TuningPage(new Host()),
  graph: () => showGraphPage(new Host()),
};

for (const [kind, show] of Object.entries(pages)) if (kind === document.body.dataset.page) show();
