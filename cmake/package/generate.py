"""Installs what is made from the commands' own help: man pages, completions and HTCondor's names.

It also fills in the systemd unit, and prints the path of each file for CMake's manifest.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

OVERVIEW_ROW = re.compile(r"^  ([a-z_]+) +([A-Z].*?)(?: \((\w+)\))?$", re.MULTILINE)
# "  -constraint EXPR    text" or "  -f,--fit    text". After a long head come one blank or none.
HELP_ROW = re.compile(r"  (\S+(?: [A-Z\[.][^ a-z]*(?= |$))*) *(.*)")


@dataclass
class Row:
    """A flag or an operand, with its placeholders."""

    head: str
    text: str

    def flags(self) -> list[str]:
        return self.head.split()[0].split(",") if self.head.startswith("-") else []


@dataclass
class Command:
    name: str
    summary: str
    alias: str
    usage: list[str] = field(default_factory=list)
    description: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    example: list[str] = field(default_factory=list)

    def flags(self) -> list[tuple[str, str]]:
        return [(flag, row.text) for row in self.rows for flag in row.flags()]

    def read_help(self, text: str) -> None:
        body, _, example = text.partition("\nExample:\n")
        self.example = [line.removeprefix("  ") for line in example.splitlines() if line]
        for line in body.splitlines():
            if (
                line.startswith("Usage: ")
                or line.lstrip().startswith(f"troupe {self.name} ")
                and line[0] == " "
            ):
                self.usage.append(line.removeprefix("Usage: ").strip())
            elif row := HELP_ROW.fullmatch(line):
                self.rows.append(Row(row[1].removesuffix(" REQUIRED"), row[2]))
            elif line.startswith("   ") and self.rows:
                self.rows[-1].text = f"{self.rows[-1].text} {line.strip()}".strip()
            elif line not in ("", "Positionals:", "Options:"):
                self.description.append(line.strip())


def output(program: Path, *words: str) -> str:
    return subprocess.run([program, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def read_commands(program: Path) -> list[Command]:
    commands = [Command(*row) for row in OVERVIEW_ROW.findall(output(program, "--help"))]
    for command in commands:
        command.read_help(output(program, command.name, "--help"))
    return commands


def roff(text: str) -> str:
    for plain, escape in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ('"', r"\(dq")):
        text = text.replace(plain, escape)
    return r"\&" + text if text.startswith(".") else text


def man_page(name: str, summary: str, release: str, sections: dict[str, list[str]]) -> str:
    date, version = release.split()
    lines = [f'.TH {name.upper()} 1 {date} "Troupe {version}" "Troupe Manual"', ".SH NAME"]
    lines.append(rf"{roff(name)} \- {roff(summary[0].lower() + summary[1:])}")
    for title, body in sections.items():
        lines += [f".SH {title}", *body]
    return "\n".join(lines) + "\n"


def verbatim(lines: list[str]) -> list[str]:
    return [".nf", *map(roff, lines), ".fi"]


def tagged(rows: list[Row]) -> list[str]:
    return [line for row in rows for line in (".TP", rf"\fB{roff(row.head)}\fR", roff(row.text))]


def command_page(command: Command, release: str) -> str:
    alias = [".PP", rf"\fB{command.alias}\fR is the same command."] if command.alias else []
    sections = {
        "SYNOPSIS": verbatim(command.usage),
        "DESCRIPTION": [*map(roff, command.description), *alias],
        "OPTIONS": tagged(command.rows),
        "EXAMPLES": verbatim(command.example),
        "SEE ALSO": [".BR troupe (1)"],
    }
    return man_page(f"troupe-{command.name}", command.summary, release, sections)


def overview_page(commands: list[Command], release: str, data: Path) -> str:
    variables = [
        Row("TROUPE_CONFIG, CONDOR_CONFIG", "The configuration, in place of /etc/troupe. The first wins."),
        Row("_CONDOR_KNOB", "Sets one knob."),
        Row("XDG_STATE_HOME", "Holds the personal pool that commands start when there is no configuration."),
    ]
    files = [
        Row("/etc/troupe/troupe.conf", "The node's configuration, followed by the files in config.d."),
        Row(f"{data}/troupe", "A commented configuration, and examples."),
        Row(f"{data}/doc/troupe", "The guides and the reference."),
    ]
    sections = {
        "SYNOPSIS": verbatim(["troupe COMMAND [ARGUMENT...]"]),
        "DESCRIPTION": ["Troupe is a batch system that runs HTCondor's submit files and has its commands."],
        "COMMANDS": tagged([Row(f"troupe-{each.name}(1)", each.summary) for each in commands]),
        "ENVIRONMENT": tagged(variables),
        "FILES": tagged(files),
    }
    return man_page("troupe", "Run and manage batch jobs", release, sections)


def bash_completion(commands: list[Command]) -> str:
    cases = "".join(
        f"    {'|'.join(dict.fromkeys(filter(None, (each.name, each.alias))))})"
        f" words='{' '.join(flag for flag, _ in each.flags())}' ;;\n"
        for each in commands
    )
    return f"""_troupe() {{
  local command=${{1##*/}} words
  [[ $command != troupe ]] || command=${{COMP_WORDS[1]}}
  case $command in
{cases}  esac
  if [[ ${{1##*/}} == troupe ]] && ((COMP_CWORD == 1)); then
    words='{" ".join(each.name for each in commands)}'
  elif [[ $2 != -* ]]; then
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _troupe troupe {" ".join(each.alias for each in commands if each.alias)}
"""


def zsh_completion(commands: list[Command]) -> str:
    def described(pairs: list[tuple[str, str]]) -> str:
        return " ".join("'" + f"{word}:{text}".replace("'", r"'\''") + "'" for word, text in pairs)

    cases = "".join(f"  {each.name}) choices=({described(each.flags())}) ;;\n" for each in commands)
    return f"""#compdef troupe
local -a choices
case $words[2] in
{cases}esac
if ((CURRENT == 2)); then
  choices=({described([(each.name, each.summary) for each in commands])})
  _describe command choices
elif [[ $PREFIX == -* ]]; then
  _describe flag choices
else
  _files
fi
"""


def fish_completion(commands: list[Command]) -> str:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", r"\'") + "'"

    lines = []
    for each in commands:
        summary = quoted(each.summary)
        lines.append(f"complete -c troupe -f -n __fish_use_subcommand -a {each.name} -d {summary}")
        after = quoted(f"__fish_seen_subcommand_from {each.name}")
        for flag, text in each.flags():
            form = f"{'-l' if flag.startswith('--') else '-o'} {flag.lstrip('-')}"
            lines.append(f"complete -c troupe -n {after} {form} -d {quoted(text)}")
    return "\n".join(lines) + "\n"


# A file's text, or the target of a link.
Files = Iterator[tuple[Path, str | Path]]


def troupe_files(program: Path, prefix: Path, binaries: Path, data: Path) -> Files:
    commands = read_commands(program)
    release = re.sub(r"(?s).*?(\S+) BuildID: Troupe-(\S+).*", r"\1 \2", output(program, "version"))
    yield data / "man/man1/troupe.1", overview_page(commands, release, data)
    for command in commands:
        yield data / f"man/man1/troupe-{command.name}.1", command_page(command, release)
    yield data / "bash-completion/completions/troupe", bash_completion(commands)
    yield data / "zsh/site-functions/_troupe", zsh_completion(commands)
    yield data / "fish/vendor_completions.d/troupe.fish", fish_completion(commands)
    unit = Path(__file__).with_name("troupe.service.in").read_text()
    yield prefix / "lib/systemd/system/troupe.service", unit.replace("@BINDIR@", str(binaries))


def condor_files(program: Path, binaries: Path, data: Path) -> Files:
    for name, _, alias in OVERVIEW_ROW.findall(output(program, "--help")):
        if alias:
            yield binaries / alias, Path("troupe")
            yield data / f"man/man1/{alias}.1", f".so man1/troupe-{name}.1\n"
            yield data / f"bash-completion/completions/{alias}", Path("troupe")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("component", choices=["troupe", "condor"])
    parser.add_argument("program", type=Path)
    for option in ("--prefix", "--bindir", "--datadir", "--destdir"):
        parser.add_argument(option, required=True)
    given = parser.parse_args()
    prefix = Path(given.prefix or "/").absolute()
    binaries, data = prefix / given.bindir, prefix / given.datadir
    if given.component == "troupe":
        files = list(troupe_files(given.program, prefix, binaries, data))
    else:
        files = list(condor_files(given.program, binaries, data))
        for path, content in files:
            place = Path(f"{given.destdir}{path}")
            if isinstance(content, Path) and place.exists() and place.resolve().name != "troupe":
                raise SystemExit(f"{place} is not Troupe's, so nothing is installed. Try 'troupe env'.")

    for path, content in files:
        place = Path(f"{given.destdir}{path}")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.unlink(missing_ok=True)
        if isinstance(content, Path):
            place.symlink_to(content)
        else:
            place.write_text(content)
        print(path)


if __name__ == "__main__":
    main()
