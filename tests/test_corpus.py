import subprocess
import sys


def test_every_corpus_file_passes_the_corpus_own_check(corpus):
    result = subprocess.run([sys.executable, corpus / "check.py"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
