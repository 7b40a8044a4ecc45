"""The installed man pages and shell completions, and the references in docs/."""

import os
import pty
import re
import select
import shutil
import subprocess
from xml.etree import ElementTree

import names
import pytest
from harness import ROOT, Warmjit, run, setting_names, write
from wire import PATIENCE

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


@pytest.fixture(scope="module")
def command(build, tmp_path_factory, installed):
    """The installed `warmjit`, for tests that start no daemon."""
    instance = Warmjit(build, tmp_path_factory.mktemp("manual"), installed.path)
    yield instance
    instance.close()


@pytest.fixture(scope="module")
def flags(command):
    found = names.flags(command)
    assert list(found) == re.findall(r"^  (\w+) ", command.run("--help").stdout, re.MULTILINE)
    return found


def rendered(page):
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", page]
    done = subprocess.run(groff, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not re.search(r"`|\]\(|\|--|@[A-Z_]+@|\\f|[\x01-\x04]", done.stdout)
    return done.stdout


def words(text):
    return set(re.findall(r"[\w-]+", text))


def test_warmjit_1_has_every_command_option_and_setting(prefix, command, flags):
    text = rendered(prefix / "share/man/man1/warmjit.1")
    parts = re.split(r"^   (\w+)$", text.partition("EXIT STATUS")[0], flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    assert list(sections) == list(flags)
    for name, section in sections.items():
        assert set(flags[name]) - {"--help"} <= words(section), name
        said = command.run("help", name).stdout.removeprefix("Usage:")
        assert "".join(section.split()) == "".join(said.split())
    settings = setting_names()
    assert settings and {f"WARMJIT_{name}" for name in settings} <= words(text)


def test_warmjitd_1_has_its_help(prefix, command):
    text = rendered(prefix / "share/man/man1/warmjitd.1")
    said = words(run(prefix / "bin/warmjitd", "--help", env=command.env)) - {"Usage"}
    assert "--detach" in said and said <= words(text)


def test_libwarmjit_3_has_every_prototype(prefix):
    synopsis, _, rest = rendered(prefix / "share/man/man3/libwarmjit.3").partition("DESCRIPTION")
    assert all(text in " ".join(synopsis.split()) for text in names.prototypes())
    assert set(re.findall(r"\bwj_\w+", synopsis)) <= words(rest)


def rows(page):
    """The first cell of each row of the page's tables."""
    return "\n".join(re.findall(r"^\| (.*?) \|", (ROOT / page).read_text(), re.MULTILINE))


def test_the_c_reference_is_the_header():
    calls = []
    for prototype in names.prototypes():
        name, rest = re.search(r"(wj_\w+)\((.*)\);", prototype).groups()
        rest = re.sub(r"\(\*(\w+)\)\(.*?\)", r"\1", rest)
        calls.append(f"{name}({', '.join(re.findall(r'(?<=[ *])([a-z_]+)(?:,|$)', rest))})")
    table = rows("docs/reference/c-api.md")
    assert sorted(re.findall(r"wj_\w+\(.*?\)", table)) == sorted(calls)
    constants = {name for name, _ in names.constants()} - {"WJ_FOREVER"}
    assert set(re.findall(r"WJ_\w+", table)) == constants


def test_the_python_reference_has_every_name(command, build):
    page = (ROOT / "docs/reference/python.md").read_text()
    found = names.python_names(command, build)
    public = {name for name in found if name.isidentifier()}
    assert "compile" in public and public <= words(rows("docs/reference/python.md"))
    members = set(re.findall(r"[(.](\w+)", "\n".join(found)))
    assert "timeout" in members and members <= words(rows("docs/reference/python.md"))
    assert set(re.findall(r"warmjit\.(?!__)(\w+)", page)) <= public


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
    index = (ROOT / "README.md").read_text().partition("\n## Documentation\n")[2]
    listed = re.findall(r"\]\((docs/[\w/-]+\.md)\)", index)
    pages = [str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")]
    assert sorted(listed) == sorted(pages)


def test_the_performance_chart_shows_every_row_of_the_table():
    page = (ROOT / "docs/reference/performance.md").read_text()
    table = re.search(r"-->(.*?)<!--", page, re.DOTALL)[1].replace("`", "")
    cells = [line.strip("| ").split(" | ") for line in table.strip().splitlines()[2:]]
    chart = ElementTree.parse(ROOT / "docs/reference/performance.svg")
    labels = [label.text for label in chart.iterfind(".//{*}text")]
    expected = []
    for case, ours, baseline, theirs, ratio in cells:
        assert re.fullmatch(r"[1-9][\d.,]*x (faster|slower)", ratio)
        expected += [case, f"{ours}. {baseline}: {theirs}", ratio]
    assert cells and labels[-len(expected) :] == expected


def test_troubleshooting_quotes_real_messages():
    folders = ("client", "common", "protocol", "server")
    code = "".join(path.read_text() for name in folders for path in (ROOT / name).rglob("*.[ch]"))
    code = re.sub(r'"\s+"', "", code).replace('\\"', '"')
    quoted = re.findall("`(.*?)`", rows("docs/guide/troubleshooting.md"))
    pieces = [piece.strip() for text in quoted for piece in text.split("...")]
    assert len(quoted) > 15 and [piece for piece in pieces if piece not in code] == []


# Each shell's setup defines a `warmjit` that prints its arguments,
# and loads the installed completion.
SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        "warmjit() { printf '<%s>' \"$*\"; }; . $SHARE/bash-completion/completions/warmjit",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "warmjit() { printf '<%s>' \"$*\"; }; fpath=($SHARE/zsh/site-functions $fpath); "
        "autoload compinit; compinit -D -u",
    ),
    "fish": (
        ["fish", "--no-config", "-i"],
        "function warmjit; printf '<%s>' \"$argv\"; end; "
        "source $SHARE/fish/vendor_completions.d/warmjit.fish",
    ),
}
TYPED = {
    "compi\t": "compile",
    "help doc\t": "help doctor",
    "compile ker\t--std\t": "compile kernel.cu --std-headers",
    "compile --emit lt\t": "compile --emit ltoir",
    "compile --emit=op\t": "compile --emit=optixir",
    "compile --arch ker\t": "compile --arch ker",
    "compile -I k\tx": "compile -I kit/x",
    "compile -o ker\t": "compile -o kernel.cu",
    "stats --pro\t": "stats --prometheus",
    "stop ker\t": "stop ker",
    "run -- a-progr\tker\t": "run -- a-program-of-mine kernel.cu",
    "completion fi\t": "completion fish",
}


def read_until(terminal, pattern):
    shown = ""
    while not (found := re.search(pattern, shown)):
        assert select.select([terminal], [], [], PATIENCE)[0], shown
        shown += os.read(terminal, 4096).decode(errors="replace")
    return found[1]


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(prefix, tmp_path, shell):
    if shell != "bash" and not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    program, setup = SHELLS[shell]
    work = write(tmp_path / "work/kernel.cu", "").parent
    write(work / "kit/a-program-of-mine", "").chmod(0o755)
    env = {"HOME": tmp_path, "TERM": "vt100", "SHARE": prefix / "share"}
    env["PATH"] = f"{work}/kit:/usr/bin:/bin"
    terminal, seat = pty.openpty()
    streams = {"stdin": seat, "stdout": seat, "stderr": seat}
    with subprocess.Popen(["setsid", "-c", *program], cwd=work, env=env, **streams) as process:
        try:
            os.write(terminal, f"{setup}\n".encode())
            for typed, line in TYPED.items():
                os.write(terminal, f"warmjit {typed}\n".encode())
                assert read_until(terminal, r"<([a-z][^<>]*)>") == line
        finally:
            process.kill()
            os.close(terminal)
            os.close(seat)


def test_bash_offers_every_command_and_option(prefix, flags):
    script = f"""source {prefix}/share/bash-completion/completions/warmjit
        offer() {{
            COMP_WORDS=(warmjit "$@") COMP_CWORD=$#
            _warmjit
            echo '' "${{COMPREPLY[@]}}"
        }}
        offer ''
        for name; do offer "$name" -; done"""
    commands, *options = run("bash", "-c", script, "bash", *flags).splitlines()
    assert commands.split() == [*flags, "help"]
    assert [line.split() for line in options] == [list(table) for table in flags.values()]


@pytest.mark.parametrize("arguments", [(), ("csh",), ("bash", "zsh"), ("--bash",)])
def test_completion_takes_one_known_shell(command, arguments):
    done = command.run("completion", *arguments, status=2)
    assert not done.stdout and done.stderr.count("\n") == 1
