"""Rebuild the shipped bundles: every model from nothing, or only those of the steps named."""

import argparse
import json
from pathlib import Path

from turnkeeper.models.bundle import DATA, Bundle
from turnkeeper_export.recipe import manifest, steps
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.work import workers


def main() -> None:
    parser = argparse.ArgumentParser("python -m turnkeeper_export.recipe", description=__doc__)
    parser.add_argument("corpora", type=Path, help="with noise/, rooms/, sounds/ and text/ in it")
    parser.add_argument("--only", nargs="*", choices=list(steps.STEPS), metavar="STEP")
    parser.add_argument("--work", type=Path, default=Path("runs/recipe"))
    parser.add_argument("--out", type=Path, default=DATA, help="default: the package's own data")
    parser.add_argument("--effort", type=float, default=1.0, help="under 1 for a quick trial")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; default: one a core")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    build = Build(args.corpora, args.work, args.effort, Made())
    if args.only is not None:
        shipped = Bundle.open("default")
        build.made.add(Made(shipped.contents(), shipped.manifest))
    build.made.add(Made(manifest=manifest.CHOSEN))
    with workers(args.jobs):
        for name in steps.STEPS:
            if args.only is None or name in args.only:
                steps.run(name, build)
    manifests = {
        f"{name}.json": json.dumps(manifest.of_bundle(name, build.made)).encode() + b"\n"
        for name in ("default", "lean")
    }
    steps.write_files(args.out, build.made.files | manifests)


if __name__ == "__main__":
    main()
