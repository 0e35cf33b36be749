from tests.support import citus


def test_the_page_lists_the_servers(support, postgres_server):
    shown = support.read("database/")
    if citus.URL:
        assert all(f"{host}:{port} Worker" in shown for host, port in postgres_server.workers)
        assert shown.count("Answers") == 1 + len(postgres_server.workers)
    else:
        assert "One PostgreSQL server holds everything." in shown
