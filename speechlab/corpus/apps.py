from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CorpusConfig(AppConfig):
    name = "speechlab.corpus"

    def ready(self) -> None:
        from speechlab.corpus import consent, models, record

        models.terms_changed.connect(consent.follow_terms)
        post_migrate.connect(record.complete_log_after_upgrade, sender=self)
