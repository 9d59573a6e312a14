import re
import subprocess
import sys
from pathlib import Path

import pytest

import moiety as mo

SOURCE = Path(__file__).parents[1] / "src" / "moiety"
LAYERS = [
    "core",
    "io",
    "generators",
    "structure",
    "ranking",
    "quality",
    "cuts",
    "communities",
    "studies",
    "cli",
]


def modules_after(code):
    script = f"import sys; {code}; print(*sys.modules)"
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_earlier_ones(layer):
    sources = [path for path in (SOURCE / layer).iterdir() if path.suffix in (".py", ".pyx", ".pxd")]
    used = {name for path in sources for name in re.findall(r"from moiety\.(\w+)", path.read_text())}
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_every_public_name_is_documented_and_typed():
    typed = re.findall(r"import (\w+) as \1", (SOURCE / "__init__.py").read_text())
    assert sorted(typed) == mo.__all__
    assert all(getattr(mo, name).__doc__ for name in mo.__all__)


def test_kernels_need_numpy_alone():
    loaded = modules_after("import moiety as mo; g = mo.karate(); mo.leiden(g); mo.pagerank(g)")
    assert not {"scipy", "pyarrow", "pandas", "tqdm", "click"} & set(loaded)


def test_files_do_not_import_pandas():
    Path("a.csv").write_text("source,target,weight,type\nx,y,1.5,Directed\n")
    loaded = modules_after("import moiety as mo; mo.write(mo.leiden(mo.read('a.csv')), 'b.csv')")
    assert "pandas" not in loaded
