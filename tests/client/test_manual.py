import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "client.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_the_examples_in_the_manual_run(server, capsys):
    for example in EXAMPLES:
        exec(example.replace("127.0.0.1:50051", server.address), {})
    nearest, _, distance = capsys.readouterr().out.splitlines()
    assert nearest.startswith("gravel 0.0 ")
    assert float(distance) > 0
