// The Data and models view: from a sweep to a dataset, and through a job to a model.
import { listAll } from "../shared/api.js";
import { byId, setOptions } from "../shared/dom.js";
import { datasetOption } from "../shared/format.js";
import { showDatasets } from "./datasets.js";
import { JobList } from "./jobs.js";
import { showModels } from "./models.js";
import { offerChoices, offerTraining, watchJobForm } from "./new-job.js";
import { watchUploads } from "./upload.js";

const jobs = new JobList(refreshStored);

export const open = () => Promise.all([refreshStored(), jobs.refresh()]);

async function refreshStored() {
  const paths = ["/v1/datasets", "/v1/models", "/v1/problems"];
  const [datasets, models, problems] = await Promise.all(paths.map(listAll));
  showDatasets(datasets, refreshStored);
  showModels(models, datasets, refreshStored);
  offerChoices({ datasets, models, problems });
  const extendable = datasets.map(datasetOption);
  setOptions(byId("save-dataset").elements.extends, [["", "a new dataset"], ...extendable]);
}

watchJobForm((job) => jobs.select(job.id));
watchUploads(async (dataset) => {
  await refreshStored();
  offerTraining(dataset.id);
});
