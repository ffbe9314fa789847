format_version: 1
name: mimic-cxr
title: MIMIC-CXR
description: >-
  377,110 chest radiographs from 227,835 studies at Beth Israel Deaconess Medical Center in Boston, USA, in
  their JPEG release, with fourteen observations labelled present, absent or uncertain.
homepage: https://physionet.org/content/mimic-cxr-jpg/2.1.0/
download: >-
  With PhysioNet credentials, download mimic-cxr-2.0.0-metadata.csv.gz, mimic-cxr-2.0.0-chexpert.csv.gz and,
  for images, files/ from https://physionet.org/content/mimic-cxr-jpg/2.1.0/ into one folder. Add MIMIC-IV's
  hosp/patients.csv.gz for age and sex, MIMIC-CXR's mimic-cxr-reports.zip for reports, and
  mimic-cxr-2.0.0-split.csv.gz for the official split. mimic-cxr-2.1.0-test-set-labeled.csv gives a
  radiologist's labels for part of the test split.
labeller: >-
  The rule-based CheXpert labeller read each study's report (NegBio, where the source has only its table).
  Where the source has release 2.1.0's test-set table, its studies have a radiologist's labels of their reports
  instead. Every image of a study carries the study's labels.
licence:
  name: PhysioNet Credentialed Health Data License 1.5.0
  slug: other
  url: https://physionet.org/content/mimic-cxr-jpg/view-license/2.1.0/
  terms: >-
    For credentialed users only, who may not share it. A derived dataset belongs on PhysioNet, under the same
    terms.
  shareable: false
citation: |
  @article{johnson2019mimiccxrjpg,
    title = {{MIMIC-CXR-JPG}, a large publicly available database of labeled chest radiographs},
    author = {Johnson, Alistair E. W. and Pollard, Tom J. and Greenbaum, Nathaniel R. and Lungren, Matthew P. and others},
    journal = {arXiv:1901.07042},
    year = {2019}
  }
limits:
  - This recipe follows the published layout and has been tested on made-up files only, never on the real ones.
  - A finding that the report does not mention counts as absent.
  - Age and sex come from MIMIC-IV, which lacks some of the patients and records every age above 89 as 91.
  - About 15,800 images have no view, and are left out with the other views.
  - The JPEGs are histogram-equalised, which by itself sets them apart from other corpora.
report_language: en

reader: mimic-cxr
views:
  LATERAL: [XTABLE LATERAL]
  OTHER: [AP AXIAL, PA LLD, PA RLD, AP LLD, AP RLD, LAO, RAO, LPO, SWIMMERS]
defaults:
  findings: paper
findings:
  no_finding:
    terms: [No Finding]
    reason: The labeller found no pathology in the report. Support devices may be present.
  pneumonia:
    terms: [Pneumonia]
    reason: Reports often hedge on pneumonia, and those labels stay uncertain. Consolidation does not count.
  pneumothorax:
    terms: [Pneumothorax]
    reason: The same finding.
  cardiomegaly:
    terms: [Cardiomegaly]
    reason: Enlarged Cardiomediastinum is broader, so it does not count.
  lung_cancer:
    narrower: [Lung Lesion]
    reason: The corpus has no cancer label. A lung lesion is a mass or nodule on the film, not a diagnosis.
  pleural_effusion:
    terms: [Pleural Effusion]
    reason: The same finding.
  enlarged_cardiomediastinum: Enlarged Cardiomediastinum
  lung_opacity: Lung Opacity
  lung_lesion: Lung Lesion
  edema: Edema
  consolidation: Consolidation
  atelectasis: Atelectasis
  pleural_other: Pleural Other
  fracture: Fracture
  support_devices: Support Devices
blank: negative
