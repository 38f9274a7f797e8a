"""A writer rests from compressing after a batch that would not shrink."""

from storage_support import noise

from minispark.storage.batches import BatchWriter, read_batches


def write(batches):
    parts = []
    writer = BatchWriter(parts.append)
    for batch in batches:
        writer.add(batch)
    return writer, parts


def test_compression_resumes_after_data_that_would_not_shrink():
    batches = [noise(0, 10_000), *[b"a" * 10_000] * 30]
    _, parts = write(batches)
    assert len(parts[1]) > 10_000
    assert len(parts[-1]) < 1000
    assert list(read_batches(parts)) == batches


def test_the_size_of_a_class_definition_does_not_change_a_fingerprint():
    class Record:
        pass

    def fingerprint(table):
        Record.table = table
        return write([noise(0, 1000), *[[Record(), b"a" * 1000]] * 30])[0].fingerprint

    assert fingerprint(b"") == fingerprint(noise(1, 50_000))
