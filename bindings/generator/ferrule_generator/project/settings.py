"""The options of `pack`, `gen` and `build`, from the command line and from ferrule.toml."""

from __future__ import annotations

import dataclasses
import difflib
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..languages import LANGUAGES, name_options, own_options
from ..languages.language import Language
from ..loading import load_options
from ..native.compiler import BuildOptions
from ..native.targets import TARGETS, Target
from ..packaging.job import Metadata
from ..signature.display import printable
from ..support.errors import UserError
from ..support.files import require_file
from ..support.versions import Version

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

#: The file that `pack` and `gen` read from the working folder.
FILE_NAME = "ferrule.toml"
#: The newest format of that file.
FORMAT = 1


def keys_of(options: Iterable[str]) -> dict[str, str]:
    """Some options by their keys, with `_` for `-`."""
    return {option.removeprefix("--").replace("-", "_"): option for option in options}


def _own_keys(kind: str) -> dict[str, str]:
    return keys_of(name for name, option in own_options().items() if option.kind == kind)


_NAME_KEYS = keys_of(name_options())
_PATH_KEYS = ("output", "readme", "license_file")
_TEXT_KEYS = (
    *(*_NAME_KEYS, *_own_keys("text"), *_PATH_KEYS),
    *("version", "description", "license", "url", "source_url"),
)
_PATH_LIST_KEYS = (
    *("inputs", "resources", "notices", "requires", "include_dirs", "library_dirs"),
    *_own_keys("paths"),
)
_LIST_KEYS = (
    *_PATH_LIST_KEYS,
    *("authors", "lang", "target", "defines", "libraries", "flags", "extra"),
    *_own_keys("words"),
)
_KEYS = (*_TEXT_KEYS, *_LIST_KEYS, *_own_keys("switch"), "minimal", "standalone", "symbols")
_BUILD_KEYS = tuple(field.name for field in dataclasses.fields(BuildOptions))
#: The lists that the command line adds to. It replaces every other setting.
_ADDITIVE_KEYS = ("resources", "notices", "requires", "extra", *_BUILD_KEYS)

#: In a name, this stands for the reversed domain of the project's URL.
_DOMAIN = "{domain}"
#: The sites that give each user the domain `USER.SITE.io`.
_CODE_HOSTS = ("github.com", "gitlab.com", "gitee.com", "bitbucket.org")
_SPDX = re.compile(r"\(*[A-Za-z0-9.+-]+\)*( (AND|OR|WITH) \(*[A-Za-z0-9.+-]+\)*)*")


@dataclass(frozen=True)
class Settings:
    """Every option, checked. `languages` or `targets` is empty if the user named none."""

    inputs: tuple[Path, ...]
    output: Path
    languages: tuple[Language, ...]
    targets: tuple[Target, ...]
    resources: tuple[Path, ...]
    notices: tuple[Path, ...]
    #: Other modules, each of which may be followed by its own config file.
    requires: tuple[Path, ...]
    minimal: bool
    #: The names that the user chose, by their options.
    names: Mapping[str, str]
    #: The values of the languages' own options that the user gave, by their options.
    chosen: Mapping[str, Any]
    metadata: Metadata
    build: BuildOptions
    standalone: bool
    #: The folders of the author's own sources, each with its language.
    extra: tuple[tuple[Language, Path], ...]
    load_options: Mapping[str, load_options.Value]
    symbols: bool
    #: The files whose texts `metadata` does not have yet.
    readme: Path | None
    license_file: Path | None
    #: The config file's folder, or else the working one.
    folder: Path
    #: What was given for each key.
    values: Mapping[str, Any]


def find_config(chosen: Path | None) -> Path | None:
    """The file that the user chose, else the working folder's, if it has one."""
    return chosen or (Path(FILE_NAME) if Path(FILE_NAME).exists() else None)


def resolve(arguments: Mapping[str, Any], config: Path | None = None) -> Settings:
    """Lays the command line's `arguments` over a config file."""
    values = _read(config) if config else {}
    for key in _KEYS:
        if (given := arguments.get(key)) not in (None, []):
            values[key] = [*values.get(key, []), *given] if key in _ADDITIVE_KEYS else given
    metadata = _metadata(values)
    return Settings(
        tuple(dict.fromkeys(values.get("inputs", []))),
        values.get("output", Path("dist")),
        tuple(dict.fromkeys(map(_language, values.get("lang", [])))),
        tuple(dict.fromkeys(map(_target, values.get("target", [])))),
        tuple(dict.fromkeys(values.get("resources", []))),
        tuple(dict.fromkeys(values.get("notices", []))),
        tuple(dict.fromkeys(values.get("requires", []))),
        values.get("minimal", False),
        _names(values, metadata.url),
        _chosen(values),
        metadata,
        BuildOptions(**{key: tuple(values.get(key, [])) for key in _BUILD_KEYS}),
        values.get("standalone", False),
        tuple(dict.fromkeys(map(_extra, values.get("extra", [])))),
        load_options.combine(values.get("load_options", {}), arguments.get("load_options") or ()),
        values.get("symbols", values.get("standalone", False)),
        values.get("readme"),
        values.get("license_file"),
        config.parent if config else Path(),
        values,
    )


def read_text(path: Path) -> str:
    """A file that an option names, with plain line ends."""
    require_file(path)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} must be saved as UTF-8") from None


def one_line(text: str) -> str:
    """Text that is safe in a metadata header or in XML."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())


def _chosen(values: Mapping[str, Any]) -> dict[str, Any]:
    chosen = {
        option: values[key] for key, option in keys_of(own_options()).items() if key in values
    }
    for option, value in chosen.items():
        if (choices := own_options()[option].choices) and value not in choices:
            raise UserError(f"{option} takes {' or '.join(choices)}, not {value!r}")
    return chosen


def _metadata(values: Mapping[str, Any]) -> Metadata:
    metadata = Metadata(
        Version.parse(values.get("version", "0.1.0")),
        one_line(values.get("description", "")),
        one_line(values.get("license", "")),
        one_line(values.get("url", "")),
        tuple(filter(None, map(one_line, values.get("authors", [])))),
        one_line(values.get("source_url") or values.get("url", "")),
    )
    if metadata.license and not _SPDX.fullmatch(metadata.license):
        raise UserError(
            f"the license {metadata.license!r} is not an SPDX expression, such as 'Apache-2.0'"
        )
    for url in filter(None, (metadata.url, metadata.source_url)):
        if not re.fullmatch(r"https?://\S+", url):
            raise UserError(f"the url {url!r} is not an http or https address")
    return metadata


def _names(values: Mapping[str, Any], url: str) -> dict[str, str]:
    given = {option: values[key] for key, option in _NAME_KEYS.items() if key in values}
    address = re.match(r"https?://(?:[^/@]*@)?(?:www\.)?([^/:?#]+)[^/]*/?([^/?#]*)", url.lower())
    if not address:
        return {option: name for option, name in given.items() if _DOMAIN not in name}
    host, user = address.groups()
    host = f"{user}.{host.partition('.')[0]}.io" if host in _CODE_HOSTS else host
    domain = ".".join(reversed(host.split(".")))
    return {option: name.replace(_DOMAIN, domain) for option, name in given.items()}


def _language(name: str) -> Language:
    if name not in LANGUAGES:
        raise UserError(f"{name!r} is not one of the languages {', '.join(LANGUAGES)}")
    return LANGUAGES[name]


def _extra(text: str) -> tuple[Language, Path]:
    name, _, folder = text.partition("=")
    if not folder.strip():
        raise UserError(f"--extra takes LANG=FOLDER, such as python=src/python, and not {text!r}")
    return _language(name.strip()), Path(folder.strip()).expanduser()


def _target(name: str) -> Target:
    if name not in TARGETS:
        raise UserError(f"{name!r} is not one of the targets {', '.join(TARGETS)}")
    return TARGETS[name]


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # In ASCII, a curly quote or a no-break space shows for what it is.
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:200] if place else ""
        shown = printable(line.encode("ascii", "namereplace").decode())
        raise UserError(f"{path} is not valid TOML: {error}\n  {shown}".rstrip()) from None
    if type(version := table.pop("format", FORMAT)) is not int:
        raise UserError(f"'format' in {path} must be a whole number, without quotes")
    if version != FORMAT:
        raise UserError(f"{path} has format {version}, and this Ferrule reads format {FORMAT}")
    known = {key.replace("_", "-"): key for key in (*_KEYS, "load_options")}
    values = {}
    for name, value in table.items():
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise UserError(f"{path} has the unknown key {name!r}{hint}")
        values[known[name]] = _value(known[name], value, f"{name!r} in {path}", path.parent)
    return values


def _value(key: str, value: object, where: str, folder: Path) -> object:
    def is_text(item: object) -> bool:
        return isinstance(item, str) and "\0" not in item

    if key == "load_options":
        if not isinstance(value, dict):
            raise UserError(f"{where} must be a table, such as {{ zipmap = false }}")
        return value
    if key in _own_keys("words") and isinstance(value, str):
        value = [word.strip() for word in value.split(",")]
    if key in _LIST_KEYS:
        if not isinstance(value, list) or not all(map(is_text, value)):
            raise UserError(f"{where} must be a list of texts in quotes")
        if key == "extra":
            pairs = map(_extra, value)
            return [f"{each.name}={_path(str(path), where, folder)}" for each, path in pairs]
        return [_path(item, where, folder) for item in value] if key in _PATH_LIST_KEYS else value
    if key in _TEXT_KEYS:
        if not is_text(value):
            raise UserError(f"{where} must be a text in quotes")
        return _path(str(value), where, folder) if key in _PATH_KEYS else value
    if not isinstance(value, bool):
        raise UserError(f"{where} must be true or false")
    return value


def _path(text: str, where: str, folder: Path) -> Path:
    if re.search(r"[\x00-\x1f]", text):
        raise UserError(
            f"{where} has {text!r}, in which TOML read a \\ as an escape: write / in paths"
        )
    return folder / text
