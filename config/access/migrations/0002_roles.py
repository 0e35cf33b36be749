from django.db import migrations

ROLES = "INSERT INTO auth_group (name) VALUES ('Support'), ('Operator') ON CONFLICT DO NOTHING"


class Migration(migrations.Migration):
    dependencies = [("access", "0001_initial"), ("auth", "0012_alter_user_first_name_max_length")]
    operations = [migrations.RunSQL(ROLES, migrations.RunSQL.noop)]
