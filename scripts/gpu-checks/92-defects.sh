# shellcheck shell=bash
# Which known defects this stack has by the tables, and which the suite shows. A fault that none explains fails.

suite_is_explained() {
  "$GPUREPRO" run defects --device 0 --no-measure --json >defects.json
  json_holds defects.json \
    'd["complete"] and all(o["defects"] for s in d["scenarios"] for o in s["ops"]
        if o["outcome"] not in ("pass", "unverified", "skipped", "out_of_memory")
        and not (o["outcome"] == "declined" and ("algorithm" in o["op"] or o["op"]["kind"] == "graph")))' \
    '[(s["scenario"]["name"], s["outcome"]) for s in d["scenarios"] if s["outcome"] != "pass"]'
}

check "doctor is sound whatever the stack is exposed to" saves exposure.json 0 doctor --device 0
check "doctor names only what this card may have" json_holds exposure.json \
  'all(e["fit"] in ("exposed", "on_some_cards") for e in d["defects"])' '[e["id"] for e in d["defects"]]'
check "each fault that the suite of defects shows is a known one" suite_is_explained
