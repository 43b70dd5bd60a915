"""Routes that list and delete trained models."""

from fastapi import APIRouter

from vidspan.web.dependencies import State
from vidspan.web.schemas import models as schemas

router = APIRouter(prefix="/models", tags=["models"])


@router.get("")
def list_models(state: State) -> schemas.Models:
    """Lists the models in the store, also those that are not offered."""
    runs = sorted(state.models.runs(), key=lambda run: run.trained, reverse=True)
    return schemas.Models(models=[schemas.Model(**run._asdict()) for run in runs])


@router.delete("/{name}", status_code=204)
def delete_model(state: State, name: str) -> None:
    """Deletes one of those models. The labels stay."""
    state.models.delete(name)
