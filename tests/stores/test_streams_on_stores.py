"""A stream whose input, output and checkpoint are all on a store."""


def test_files_are_read_once_archived_and_written_once(session, store):
    def add(*numbers):
        session.range(*numbers).coalesce(1).write.json(f"{store}/in", mode="append")

    add(0, 2)
    cleaning = {"cleanSource": "archive", "sourceArchiveDir": f"{store}/archive"}
    rows = session.readStream.load(f"{store}/in", "json", "id long", **cleaning)
    writer = rows.writeStream.trigger(availableNow=True).option(
        "checkpointLocation", f"{store}/log"
    )
    writer.start(f"{store}/out").awaitTermination()
    add(2, 4)
    writer.start(f"{store}/out").awaitTermination()
    assert sorted(session.read.parquet(f"{store}/out").collect()) == session.range(4).collect()
    assert session.read.json(f"{store}/in", "id long").count() == 0
    assert session.read.json(f"{store}/archive", recursiveFileLookup=True).count() == 4
