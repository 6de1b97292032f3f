"""The committed output: a pack for each package, its licences, and modules.json, which describes them."""

import io
import json
import lzma
import tarfile
from pathlib import Path
from typing import Any

from . import audit, files
from .sources import manifest
from .steps import Step
from .workspace import MODULE_SUFFIX, PROJECT, BuildError, Workspace

FORMAT = 1
PACKS = PROJECT / "packs"
INDEX = PACKS / "modules.json"
RECORD = PACKS / "hashes.json"
# The reader allocates a dictionary of this size, and no package gains from a larger one.
FILTERS = [{"id": lzma.FILTER_LZMA2, "preset": 9, "dict_size": 16 << 20}]


def publish(step: Step, work: Workspace) -> None:
    """Writes the finished step's pack and licences, and enters them in the index and the record."""
    paths = sorted(work.output.glob("*" + MODULE_SUFFIX))
    modules = {path.name.removesuffix(MODULE_SUFFIX): path.read_bytes() for path in paths}
    if found := [fault for name, module in modules.items() for fault in audit.faults(name, module)]:
        raise BuildError("\n".join([*found, f"Mend these with a patch in patches/{step.name}."]))
    pack = PACKS / f"{step.name}.tar.xz"
    data = work.output / "data"
    members = {name + MODULE_SUFFIX: module for name, module in modules.items()}
    content = _tar(members | {path.relative_to(data).as_posix(): path.read_bytes() for path in files.files_in(data)})
    if not pack.exists() or lzma.decompress(pack.read_bytes()) != content:
        files.write(pack, lzma.compress(content, check=lzma.CHECK_CRC32, filters=FILTERS))
    notices = PACKS / f"{step.name}.licenses.txt"
    files.write(notices, _licenses(step, work))

    _enter(INDEX, step.name, _describe(step))
    outputs = {path.name: files.digest(path) for path in (pack, notices)}
    _enter(RECORD, step.name, {"inputs": step.inputs(), "outputs": outputs})


def faults(steps: list[Step]) -> list[str]:
    """Says where the committed files are not what these steps, as they are now, have made."""
    index, record = _entries(INDEX), _entries(RECORD)
    found = [f"{name} has no recipe" for name in sorted({*index, *record} - {step.name for step in steps})]
    expected = {INDEX.name, RECORD.name}
    for step in steps:
        if step.name not in index or step.name not in record:
            found.append(f"{step.name} has not been built")
            continue
        then, now = record[step.name]["inputs"], step.inputs()
        if changed := sorted(name for name in {*then, *now} if then.get(name) != now.get(name)):
            found.append(f"{step.name} was built before a change to {', '.join(changed)}")
        outputs = record[step.name]["outputs"]
        expected |= set(outputs)
        altered = [
            name for name in outputs if not (PACKS / name).exists() or files.digest(PACKS / name) != outputs[name]
        ]
        found += [f"{name} is not the file that was built" for name in altered]
        if not altered and index[step.name] != _describe(step):
            found.append(f"{INDEX.name} does not describe the pack of {step.name}")
    return found + [f"{path.name} belongs to no package" for path in PACKS.iterdir() if path.name not in expected]


def _describe(step: Step) -> dict[str, object]:
    pack = PACKS / f"{step.name}.tar.xz"
    with tarfile.open(pack) as tar:
        modules = [name.removesuffix(MODULE_SUFFIX) for name in tar.getnames() if name.endswith(MODULE_SUFFIX)]
    return {"version": _version(step), "pack": pack.name, "modules": modules}


def _version(step: Step) -> str | None:
    """The version of the wheel whose Python files go with the modules. The standard library has none."""
    source = manifest().get(step.name)
    return source.version if source else None


def _tar(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _licenses(step: Step, work: Workspace) -> str:
    """Every licence text once, under the names of all the files that hold it."""
    paths: dict[str, Path] = {}
    for name in dict.fromkeys(name for needed in step.with_needs()[::-1] for name in needed.sources):
        source = manifest()[name]
        folder = work.site_packages if source.via == "tool" else work.source(name)
        for pattern in source.licenses:
            matches = sorted(path for path in folder.glob(pattern) if path.is_file())
            if not matches:
                raise BuildError(f"{name} has no licence file {pattern}. Correct sources.toml.")
            paths |= {f"{name} {source.version}: {path.relative_to(folder)}": path for path in matches}
    crates = work.output / "licenses"
    paths |= {str(path.relative_to(crates)): path for path in files.files_in(crates)}

    holders: dict[str, list[str]] = {}
    for title, path in paths.items():
        holders.setdefault(path.read_text(errors="replace").strip(), []).append(title)
    rule = "=" * 80
    return "\n".join("\n".join([rule, *titles, rule, text, ""]) for text, titles in holders.items())


def _entries(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    document = json.loads(path.read_text())
    if document["format"] != FORMAT:
        raise BuildError(f"{path} has format {document['format']}, and this build knows only {FORMAT}")
    return dict(document["packages"])


def _enter(path: Path, name: str, entry: dict[str, object]) -> None:
    packages = dict(sorted({**_entries(path), name: entry}.items()))
    files.write(path, json.dumps({"format": FORMAT, "packages": packages}, indent=2) + "\n")
