"""A torch method on JSON documents."""

from dtp.hmil import Documents, Hmil, Schema
from dtp.trainer.learner import Fetch
from workflow.engines.learners import JobSettings
from workflow.engines.torch_learner import TorchDatasetLearner


class EngineLearner(TorchDatasetLearner):
    def build_network(self, settings: JobSettings) -> Hmil:
        schema = Schema.load(self.data.folder / "schema.json")
        return Hmil(schema, self.recipe.seed, **self.data.facts["network"])

    def network(self) -> dict[str, object]:
        return {"hmil": self.data.facts["network"]}

    def open_split(self, split: str) -> Fetch:
        return Documents(self.data.folder / split).fetch
