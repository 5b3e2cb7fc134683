import { Host } from "./host";
import { GraphPage } from "./page";

const host = new Host();
void host.ask("start", {}).then(({ origin, comparison }) => new GraphPage(host, origin, comparison));
