import re
from datetime import timedelta

import pytest
from django.utils.timezone import now
from prometheus_client.parser import text_string_to_metric_families

from config.access import keys
from leaderboard.jobs import progress
from leaderboard.models import Delivery, Verification, Webhook
from seasons.models import Event
from tests.support import client, promtool, servers
from tests.support.client import code, ok
from tests.support.live import Service
from tests.support.stack import CHECKOUT, wait_for


class Scrape:
    def __init__(self, api):
        reply = api.get("/metrics")
        assert reply.status_code == 200, reply.text
        self.text = reply.text
        self.families = list(text_string_to_metric_families(reply.text))

    def __call__(self, name, **labels):
        """The sum of the samples that have these labels, or None."""
        samples = (sample for family in self.families for sample in family.samples)
        found = [s.value for s in samples if s.name == f"rankbook_{name}" and labels.items() <= s.labels.items()]
        return sum(found) if found else None


def test_metrics_need_the_audit_scope(anonymous):
    assert code(anonymous.get("/metrics")) == (401, "key_required")
    others = client.in_process(keys.create("others", ["read", "write", "operate"], actor="tests")[1])
    assert code(others.get("/metrics")) == (403, "scope_required")


def test_a_result_shows_as_lag_until_it_is_published_and_then_as_a_delay(api, season):
    season.publish()
    season.send("mia", 5)
    before = Scrape(api)
    assert before("version_lag", season=season.id) == 1
    assert before("unpublished_age_seconds", season=season.id) > 0
    version = season.publish()
    after = Scrape(api)
    figures = ("version", "version_lag", "unpublished_age_seconds", "players")
    assert [after(name, season=season.id) for name in figures] == [version, 0, 0, 1]
    assert after("publish_delay_seconds_count") == before("publish_delay_seconds_count") + 1
    waited = after("publish_delay_seconds_sum") - before("publish_delay_seconds_sum")
    assert waited >= before("unpublished_age_seconds", season=season.id)


def test_results_and_refusals_are_counted_alike_singly_and_in_batches(api, season):
    def counts():
        scrape = Scrape(api)
        return scrape("results_total", outcome="accepted") or 0, scrape("refusals_total", code="invalid") or 0

    taken, refused = counts()
    season.send("mia", 5)
    season.apply("mia", "five")
    season.send_batch([{"player_id": "zed", "score": score} for score in (1, 2, "three")])
    assert counts() == (taken + 3, refused + 2)


def test_buckets_jobs_and_failed_checks_are_shown(api, season, settings):
    settings.RANKBOOK_BUCKET_LIMIT = 20
    season.fill({f"p{n}": n for n in range(100)})
    before = Scrape(api)
    Verification.objects.create(season=season.row, purpose="audit", version=1, passed=False, checks=[])
    with progress.tracking(season.row, "rebuild") as job:
        job.step("Loading", 25, 100)
        during = Scrape(api)
    buckets, largest = during("buckets", season=season.id), during("largest_bucket_members", season=season.id)
    assert buckets >= 5 and largest <= 20
    assert during("bucket_skew", season=season.id) == pytest.approx(largest * buckets / 100)
    assert during("job_progress_ratio", season=season.id, kind="rebuild") == 0.25
    assert during("failed_checks_total", purpose="audit") == before("failed_checks_total", purpose="audit") + 1
    assert (before("check_failing", season=season.id), during("check_failing", season=season.id)) == (0, 1)
    season.rebuild()
    after = Scrape(api)
    assert (after("check_failing", season=season.id), after("job_progress_ratio", season=season.id)) == (0, None)


def test_an_event_that_waits_for_a_webhook_shows_its_age(api):
    webhook = Webhook.objects.create(name=client.unique(), url="https://rewards.invalid/", events=[])
    event = Event.objects.create(kind="season.closing", payload={}, at=now() - timedelta(hours=1), dispatched=True)
    Delivery.objects.create(webhook=webhook, event=event)
    assert 3600 <= Scrape(api)("webhook_waiting_seconds", webhook=webhook.name) < 4000
    webhook.delete()
    assert Scrape(api)("webhook_waiting_seconds", webhook=webhook.name) is None


def test_every_series_passes_promtool_and_the_manual_and_the_alerts_name_no_other(api, season):
    season.fill({"mia": 1})
    scrape = Scrape(api)
    served = set(re.findall(r"(?m)^# TYPE (\w+)", scrape.text))
    assert set(re.findall(r"(?m)^\| `(rankbook_\w+)`", (CHECKOUT / "docs/monitoring.md").read_text())) == served
    alerted = re.findall(r"rankbook_\w+", (CHECKOUT / "docs/deploy/alerts.yml").read_text())
    assert {name.removesuffix("_bucket") for name in alerted} <= served
    promtool.run("check", "metrics", text=scrape.text)


@pytest.mark.faults
def test_counts_add_up_over_web_processes_and_a_store_that_is_down_is_named():
    with (
        servers.postgres(fsync=False) as postgres,
        servers.redis() as redis,
        Service(postgres.url, redis.url, workers=3) as service,
    ):
        service.api.headers["Connection"] = "close"
        season = service.make_season()
        assert Scrape(service.api)("refusals_total", code="internal") == 0
        processes = set()
        sent = 0
        while len(processes) < 3:
            batch = [{"event_id": f"e{sent}", "player_id": "mia", "score": score} for score in (5, -1, "x")]
            reply = season.post("scores:batchApply", {"results": batch})
            processes.add(reply.headers["X-Request-ID"].partition("-")[0])
            sent += 1
        route = "/internal/v1/seasons/<season_id>/scores:batchApply"

        def counts():
            scrape = Scrape(service.api)
            timed = scrape("request_duration_seconds_count", route=route, status="2xx")
            return timed, scrape("results_total", outcome="accepted"), scrape("refusals_total", code="invalid")

        wait_for(lambda: counts() == (sent, sent, 2 * sent))
        assert {counts() for _ in range(10)} == {(sent, sent, 2 * sent)}

        postgres.kill()
        scrape = Scrape(service.api)
        assert [scrape("store_up", store=store) for store in ("database", "redis", "index")] == [0, 1, 1]
        assert service.api.get("/readyz").json()["checks"]["database"] is False
        postgres.start()
        service.wait_until_ready()

        redis.kill()
        scrape = Scrape(service.api)
        assert [scrape("store_up", store=store) for store in ("database", "redis", "index")] == [1, 0, 0]
        assert code(service.api.get("/readyz")) == (503, "not_ready")
        ok(service.api.get("/healthz"))
        redis.start()
        service.wait_until_ready()
        for name in ("web", "publish", "jobs", "beat"):
            assert postgres.password not in service.log(name) and redis.password not in service.log(name)
        assert "Traceback" not in service.log("web")
