import tracemalloc

from busdev_runner.project.added_lines import AddedLines


def line(number):
    return f"f{number // 100}.py", number, f"{number} ä" * 2000


def test_many_lines_come_back_in_order_and_again_with_few_in_memory():
    added, count = AddedLines(), 5000
    tracemalloc.start()
    for number in range(count):
        added.add(*line(number))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert held < sum(len(line(number)[2]) for number in range(count)) / 10
    for _ in range(2):
        assert all(found == line(number) for number, found in zip(range(count), added, strict=True))
