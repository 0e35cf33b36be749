from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("seasons", "0005_boards"),
    ]

    operations = [
        migrations.AddField(
            model_name="season",
            name="league",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="season",
            name="max_attempts",
            field=models.PositiveIntegerField(blank=True, help_text="Results that a player may send.", null=True),
        ),
        migrations.AddField(
            model_name="series",
            name="league",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="series",
            name="max_attempts",
            field=models.PositiveIntegerField(blank=True, help_text="Results that a player may send.", null=True),
        ),
    ]
