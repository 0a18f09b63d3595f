"""Collects each RUN of each .onnxtxt file as a test. python/onnxhost/text_tests.py explains the files."""

import pytest

from onnxhost.text_tests import TextTestError, Tools, read_cases, run_case


def pytest_collect_file(file_path, parent):
    return TextFile.from_parent(parent, path=file_path) if file_path.suffix == ".onnxtxt" else None


class TextFile(pytest.File):
    def collect(self):
        try:
            cases = read_cases(self.path)
        except TextTestError as error:
            raise self.CollectError(str(error)) from None
        for number, case in enumerate(cases, 1):
            yield TextCase.from_parent(self, name=f"run{number}", case=case)


class TextCase(pytest.Item):
    def __init__(self, *, case, **options):
        super().__init__(**options)
        self.case = case

    def runtest(self):
        from harness import HOST  # late, so that the end-to-end tests can have its assertions rewritten first

        run_case(self.case, Tools(HOST))

    def repr_failure(self, excinfo):
        return str(excinfo.value) if excinfo.errisinstance(TextTestError) else super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, None, f"{self.path.parent.name}/{self.path.stem} {self.name}"
