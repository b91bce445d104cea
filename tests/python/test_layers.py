"""The lint of the source's structure finds each kind of breach."""

import subprocess
import sys
from pathlib import Path

import pytest

LINT = Path(__file__).parents[2] / "tools" / "layers.py"
TREE = {
    "include/nearfar/dtw.h": "NF_API int nf_dtw(void);",
    "src/core/base.h": "typedef int nf_size;",
    "src/engines/elastic/job.h": '#include "core/base.h"',
    "src/jobs/sample/ops.h": '#include "engines/elastic/job.h"',
}


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("src/jobs/embed/a.c", '#include "engines/elastic/job.h"', ""),
        ("src/jobs/embed/a.c", '#include "jobs/sample/ops.h"', "may not include"),
        ("src/data/a.c", '#include "engines/elastic/job.h"', "may not include"),
        ("src/io/a.c", '#include "engines/elastic/job.h"', "may not include"),
        ("src/engines/elastic/a.c", "int nf_dtw(void) {}", "nf_dtw is a public call"),
        ("src/io/a.h", "typedef struct {\n} nf_size;", "nf_size has several meanings"),
        ("cli/a.c", '#include "../src/core/base.h"', "is private"),
    ],
)
def test_a_breach_is_named(tmp_path, name, text, said):
    for path, content in {**TREE, name: text}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    done = subprocess.run(
        [sys.executable, LINT, tmp_path], capture_output=True, text=True, check=False
    )
    assert said in done.stderr
    assert done.returncode == bool(said)
