import { Host } from "./host";
import { GraphPage } from "./page";

const host = new Host();
void host.ask("start", {}).then((comparison) => new GraphPage(host, comparison));
