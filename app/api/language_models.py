"""Language models: the perplexity of documents."""

from app.api.models import model_router
from services.kinds.language_models import KIND
from services.language_model.results import PerplexityResult

router = model_router(
    KIND,
    result=PerplexityResult,
    training={"dataset": "demo", "method": "ensemble"},
    scoring={"documents": [{"id": "a", "text": "I was charged twice."}], "per_token": True},
    evaluation={"dataset": "demo"},
)
