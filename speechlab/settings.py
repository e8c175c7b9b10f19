"""Every setting, fed by the environment. docs/deploying.md lists the variables."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONCE, NONE, SELF

from speechlab.secret import read_or_create

env = environ.Env()

# Work is spread over processes, which fork, and OpenMP's threads do not survive that.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

PACKAGE = Path(__file__).resolve().parent
INSTALLED = (PACKAGE / "templates").is_dir()  # a wheel holds these folders inside the package
ASSETS = PACKAGE if INSTALLED else PACKAGE.parent

DATA = Path(
    env.str("SPEECHLAB_DATA", "") or (Path.home() / "speechlab-data" if INSTALLED else ASSETS / "data")
)
DATA = DATA.expanduser().resolve()
DATA.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = env.bool("SPEECHLAB_DEBUG", False)
SECRET_KEY = env.str("SPEECHLAB_SECRET_KEY", "") or read_or_create(DATA / "secret-key")

# Where people reach the site. An https address means that a TLS proxy stands in front.
PUBLIC_URL = env.str("SPEECHLAB_URL", "").rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://[^/]+", PUBLIC_URL):
    raise ValueError(f"SPEECHLAB_URL must look like https://speech.example.org, not {PUBLIC_URL!r}")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("SPEECHLAB_HOSTS", default=[])]
PROXIES = env.int("SPEECHLAB_PROXIES", int(PUBLIC_URL.startswith("https://")))
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXIES else None
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

REDIS_URL = env.str("REDIS_URL", "")
WORKERS = env.int("SPEECHLAB_WORKERS", min(os.cpu_count() or 1, 8))
JOB_LEASE_SECONDS = env.float("SPEECHLAB_LEASE_SECONDS", 30)
SETTLE_SECONDS = env.float("SPEECHLAB_SETTLE_SECONDS", 5)

DATABASES: dict[str, dict[str, Any]] = {
    "default": env.db_url_config(env.str("DATABASE_URL"))
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA / "speechlab.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
elif "postgresql" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["ENGINE"] = "speechlab.common.postgresql"
# Each thread keeps a database connection, and PostgreSQL allows 100 by default, for all hosts together.
WEB_THREADS = env.int("SPEECHLAB_WEB_THREADS", 32 if "sqlite" in DATABASES["default"]["ENGINE"] else 24)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "speechlab.corpus.folder_storage.FolderStorage",
        "OPTIONS": {"location": DATA / "files"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env.str("SPEECHLAB_S3_BUCKET", ""):
    # boto3 reads the address and the keys from its own AWS_* variables.
    STORAGES["default"] = {
        "BACKEND": "speechlab.corpus.bucket_storage.BucketStorage",
        "OPTIONS": {"bucket_name": bucket},
    }

INSTALLED_APPS = [
    "speechlab.operations",
    "speechlab.common",
    "speechlab.accounts",
    "speechlab.jobs",
    "speechlab.corpus",
    "speechlab.experiments",
    "speechlab.studio",
    "speechlab.curation",
    "speechlab.exchange",
    "speechlab.dashboards",
    "speechlab.api",
    "speechlab.standalone",
    "django.contrib.admin.apps.SimpleAdminConfig",  # `urls` loads the admin pages, which no command needs
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "speechlab.studio.middleware.ContributorMiddleware",
    "speechlab.common.guards.GuardMiddleware",
    "speechlab.common.time_zones.TimeZoneMiddleware",
    "speechlab.common.submissions.SubmitOnceMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "speechlab.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "speechlab.corpus.access",
                "speechlab.corpus.formatting",
                "speechlab.corpus.navigation",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, NONCE],
        "img-src": [SELF, "data:", "blob:"],
        "media-src": [SELF, "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}
SECURE_REFERRER_POLICY = "strict-origin"  # some paths hold a token

LOGIN_URL = "accounts:login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "accounts:login"
PASSWORD_RESET_TIMEOUT = 24 * 3600
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "speechlab.common.uploads.NamelessUploadHandler",
]
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    }
}

TIME_ZONE = env.str("SPEECHLAB_TIME_ZONE", "UTC")
USE_I18N = True  # for contributors; with no LocaleMiddleware, every other page stays in English
LANGUAGE_CODE = "en"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "speechlab.common.tokens.RedactingFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
