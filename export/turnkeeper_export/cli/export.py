"""`turnkeeper export`: write a bundle from a run folder, or from another bundle."""

import argparse
from pathlib import Path

from turnkeeper.errors import TurnkeeperError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="RUN_FOLDER_OR_BUNDLE", help="or default, or lean")
    parser.add_argument(
        "--out", type=Path, metavar="BUNDLE", help="default: a bundle file is changed in place"
    )
    parser.add_argument("--domain", metavar="NAME_OR_FILE", help="carry this domain")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="carry this bidding policy")
    parser.add_argument(
        "--take-floor",
        action=argparse.BooleanOptionalAction,
        help="with a domain: end a turn once more listening will not help (default: as it was)",
    )
    parser.set_defaults(refuse=parser.error)


def run(args: argparse.Namespace) -> int:
    from turnkeeper.dialogue import policy
    from turnkeeper.models.bundle import SHIPPED, Bundle
    from turnkeeper.words.language import DOMAIN, Language
    from turnkeeper_export.training.draft import Draft

    source = Path(args.source)
    edits = args.domain or args.policy or args.take_floor is not None
    if not (args.out or (source.is_file() and edits)):
        args.refuse("the following arguments are required: --out")
    if not (source.exists() or args.source in SHIPPED):
        raise TurnkeeperError(f"{source}: no such run folder or bundle")
    if (out := args.out or source).is_dir():
        raise TurnkeeperError(f"{out}: a folder; --out names the bundle file to write")
    draft = Draft.load(source) if source.is_dir() else Draft.of(Bundle.open(args.source))
    if args.domain:
        files = {Path(name).name: content for name, content in draft.files.items()}
        language = Language.load(files, args.domain)
        draft.files[f"recogniser/{DOMAIN}"] = language.domain_source or b""
    if args.take_floor is not None:
        draft.manifest["take_floor"] = args.take_floor
    if args.policy:
        draft.files[policy.IN_BUNDLE] = args.policy.read_bytes()
        policy.Policy(draft.files[policy.IN_BUNDLE])
    bundle = draft.export(out)
    print(f"Wrote {out}: {out.stat().st_size / 1e6:.1f} MB, digest {bundle.digest[:12]}")
    return 0
