from django.conf import settings
from django.urls import path
from redis import Redis
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.viewsets import ViewSet

from tests.benchmarks.baseline.models import Result

KEY = "baseline"
redis = Redis.from_url(settings.REDIS_URL, decode_responses=True)


class MemberSerializer(serializers.Serializer):
    player_id = serializers.CharField()
    score = serializers.IntegerField()
    rank = serializers.IntegerField()


class ResultSerializer(serializers.ModelSerializer):
    class Meta:
        model = Result
        fields = ["event_id", "player_id", "score"]


def members(first, last):
    found = enumerate(redis.zrevrange(KEY, first, last, withscores=True), first + 1)
    rows = [{"player_id": player, "score": score, "rank": rank} for rank, (player, score) in found]
    return Response({"members": MemberSerializer(rows, many=True).data})


class Leaderboard(ViewSet):
    def top(self, request):
        return members(0, 99)

    def rank(self, request, player_id):
        place, score = redis.pipeline(transaction=False).zrevrank(KEY, player_id).zscore(KEY, player_id).execute()
        return Response(MemberSerializer({"player_id": player_id, "score": score, "rank": place + 1}).data)

    def neighbors(self, request, player_id):
        place = redis.zrevrank(KEY, player_id)
        return members(max(0, place - 10), place + 10)

    def apply(self, request):
        serializer = ResultSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        result = serializer.save()
        redis.zadd(KEY, {result.player_id: result.score}, incr=True)
        return Response(serializer.data)


urlpatterns = [
    path("leaderboard/top", Leaderboard.as_view({"get": "top"})),
    path("players/<player_id>/rank", Leaderboard.as_view({"get": "rank"})),
    path("players/<player_id>/neighbors", Leaderboard.as_view({"get": "neighbors"})),
    path("scores:apply", Leaderboard.as_view({"post": "apply"})),
]
