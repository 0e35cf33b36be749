from django.db import models


class Result(models.Model):
    event_id = models.CharField(max_length=128)
    player_id = models.CharField(max_length=128, db_index=True)
    score = models.BigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
