from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CorpusConfig(AppConfig):
    name = "speechlab.corpus"

    def ready(self) -> None:
        from speechlab.common import commands
        from speechlab.corpus import consent, events, models, preprocessing, record, replay

        models.terms_changed.connect(consent.follow_terms)
        events.decoder_changed.connect(preprocessing.preprocess_again)
        commands.starting.connect(replay.settle_all)
        post_migrate.connect(record.complete_log_after_upgrade, sender=self)
