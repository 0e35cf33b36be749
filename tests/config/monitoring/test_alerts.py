"""Each alert fires on its own trouble and on no other, as promtool works it out."""

import json
import re

import pytest

from tests.support import promtool
from tests.support.stack import CHECKOUT

RULES = CHECKOUT / "docs/deploy/alerts.yml"
READS = 'rankbook_request_duration_seconds_bucket{{route="/v1/seasons", method="GET", le="{}"}}'.format
DELAYS = 'rankbook_publish_delay_seconds_bucket{{le="{}"}}'.format
FAILING = 'rankbook_webhook_failing_deliveries{{webhook="rewards", event="{}", cause="{}"}}'.format

# A value at the start, and what each minute adds.
WELL = {
    'up{job="rankbook"}': "1+0",
    'rankbook_store_up{store="database"}': "1+0",
    "rankbook_tick_age_seconds": "1+0",
    'rankbook_unpublished_age_seconds{season="s"}': "1+0",
    'rankbook_index_lost{season="s"}': "0+0",
    'rankbook_rebuild_wanted{season="s"}': "0+0",
    'rankbook_check_failing{season="s"}': "0+0",
    'rankbook_final_due{season="s"}': "0+0",
    'rankbook_audit_age_seconds{season="s"}': "43200+60",
    'rankbook_largest_bucket_members{season="s"}': "50000+0",
    "rankbook_bucket_limit_members": "50000+0",
    'rankbook_queue_length{queue="jobs"}': "3+0",
    'rankbook_failed_checks_total{purpose="audit"}': "2+0",
    FAILING("season.finalized", "retrying"): "1+0",
    FAILING("webhook.test", "failed"): "1+0",
    FAILING("webhook.test", "switched_off"): "1+0",
    "rankbook_requests_total": "0+60000",
    'rankbook_refusals_total{code="internal"}': "7+0",
    'rankbook_refusals_total{code="invalid"}': "0+600",
    **{READS(bound): "0+1000" for bound in ("0.1", "0.25", "+Inf")},
    **{DELAYS(bound): "0+60" for bound in ("5.0", "10.0", "+Inf")},
}
TROUBLE = {
    "Down": ('up{job="rankbook"}', "0+0"),
    "StoreDown": ('rankbook_store_up{store="database"}', "0+0"),
    "PublisherStopped": ("rankbook_tick_age_seconds", "1+60"),
    "RanksStale": ('rankbook_unpublished_age_seconds{season="s"}', "6+0"),
    "PublishingSlow": (DELAYS("5.0"), "0+58"),
    "IndexLost": ('rankbook_index_lost{season="s"}', "1+0"),
    "RebuildStuck": ('rankbook_rebuild_wanted{season="s"}', "1+0"),
    "CheckFailed": ('rankbook_failed_checks_total{purpose="audit"}', "2x100 3+0"),
    "CheckStillFailing": ('rankbook_check_failing{season="s"}', "1+0"),
    "FinalOverdue": ('rankbook_final_due{season="s"}', "1+0"),
    "AuditOverdue": ('rankbook_audit_age_seconds{season="s"}', "86000+60"),
    "BucketOversized": ('rankbook_largest_bucket_members{season="s"}', "50001+0"),
    "JobsWaiting": ('rankbook_queue_length{queue="jobs"}', "0+13"),
    "WebhookFailing": ('rankbook_webhook_waiting_seconds{webhook="rewards"}', "0+60"),
    "DeliveryFailed": (FAILING("season.finalized", "failed"), "1+0"),
    "WebhookSwitchedOff": (FAILING("season.finalized", "switched_off"), "1+0"),
    "ServerErrors": ('rankbook_refusals_total{code="internal"}', "0x125 1+0"),
    "ReadsSlow": (READS("0.1"), "0+980"),
    "ManyRefusals": ('rankbook_refusals_total{code="invalid"}', "0+6000"),
}


def run_case(folder, changes, firing):
    series = [{"series": name, "values": f"{values}x130"} for name, values in {**WELL, **changes}.items()]
    expected = [{"labels": f'{{alertname="Rankbook{name}"}}', "value": 1} for name in firing]
    question = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "130m"}
    case = {"interval": "1m", "input_series": series, "promql_expr_test": [{**question, "exp_samples": expected}]}
    (folder / "case.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": [case]}))
    promtool.run("test", "rules", folder / "case.yml")


def test_the_rules_are_valid_and_each_has_a_case_here_and_advice_in_the_manual():
    promtool.run("check", "rules", RULES)
    names = re.findall(r"alert: Rankbook(\w+)", RULES.read_text())
    assert names == list(TROUBLE)
    assert names == re.findall(r"(?m)^\| `Rankbook(\w+)`", (CHECKOUT / "docs/operations.md").read_text())


def test_a_healthy_service_raises_no_alert(tmp_path):
    run_case(tmp_path, {}, [])


def test_a_lost_index_that_is_rebuilt_within_a_minute_wakes_nobody(tmp_path):
    run_case(tmp_path, {'rankbook_index_lost{season="s"}': "0x128 1+0"}, [])


@pytest.mark.parametrize("name", TROUBLE)
def test_a_trouble_raises_its_own_alert_alone(tmp_path, name):
    run_case(tmp_path, dict([TROUBLE[name]]), [name])
