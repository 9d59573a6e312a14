"""Compile the kernels.

MOIETY_DEBUG=1 turns on bounds checks and the address and undefined-behaviour sanitizers.
MOIETY_OPENMP=0 builds serial kernels, as a compiler without OpenMP does.
"""

import os
import sys
import tempfile
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

DEBUG = os.environ.get("MOIETY_DEBUG") == "1"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=undefined"]
# Memoryview support is compiled once, into this module, rather than into every kernel.
SHARED_MODULE = "moiety.core._cyutility"
HEADERS = [path.as_posix() for path in Path("csrc").glob("*.h")]
N_JOBS = min(os.cpu_count() or 1, 8)
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"


class BuildKernels(build_ext):
    """Chooses flags for the compiler at hand."""

    def build_extensions(self) -> None:
        compile_flags, link_flags = self.openmp_flags()
        if self.compiler.compiler_type != "msvc":
            # Fused multiply-add would make results depend on the CPU.
            compile_flags += ["-ffp-contract=off", "-fno-math-errno"]
            compile_flags += ["-O1", "-g", "-fno-wrapv", *SANITIZERS] if DEBUG else ["-O3", "-g0"]
            link_flags += SANITIZERS if DEBUG else []
        for extension in self.extensions:
            extension.extra_compile_args = compile_flags
            extension.extra_link_args = link_flags
        self.parallel = self.parallel or N_JOBS
        super().build_extensions()

    def openmp_flags(self) -> tuple[list[str], list[str]]:
        if os.environ.get("MOIETY_OPENMP") == "0":
            return [], []
        if self.compiler.compiler_type == "msvc":
            return ["/openmp"], []
        for flags in ((["-fopenmp"], ["-fopenmp"]), (["-Xpreprocessor", "-fopenmp"], ["-lomp"])):
            if self.builds_probe(*flags):
                return flags
        print("moiety: this compiler has no OpenMP, so kernels will use one thread", file=sys.stderr)
        return [], []

    def builds_probe(self, compile_flags: list[str], link_flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=compile_flags)
                self.compiler.link_executable(objects, "probe", folder, extra_postargs=link_flags)
            except (CompileError, LinkError):
                return False
        return True


def kernel(path: Path) -> Extension:
    name = ".".join(path.relative_to("src").with_suffix("").parts)
    return Extension(name, [path.as_posix()], include_dirs=["csrc"], depends=HEADERS)


# Cython's worker processes may import this file again.
if __name__ == "__main__":
    setup(
        cmdclass={"build_ext": BuildKernels},
        ext_modules=cythonize(
            [
                *map(kernel, sorted(Path("src").rglob("*.pyx"))),
                Extension(SHARED_MODULE, ["src/moiety/core/_cyutility.c"]),
            ],
            build_dir="build/cython-debug" if DEBUG else "build/cython",
            include_path=["src"],
            nthreads=N_JOBS,
            shared_utility_qualified_name=SHARED_MODULE,
            compiler_directives={
                "language_level": 3,
                "boundscheck": DEBUG,
                "initializedcheck": DEBUG,
                "wraparound": False,
                "cdivision": True,
                "auto_pickle": False,
                "show_performance_hints": not DEBUG,
            },
        ),
    )
