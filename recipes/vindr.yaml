format_version: 1
name: vindr
title: VinDr-CXR
description: >-
  18,000 PA chest radiographs from two hospitals in Vietnam, as DICOM, labelled by radiologists who read the
  images. Kaggle's release has the labels of the 15,000 training images.
homepage: https://physionet.org/content/vindr-cxr/1.0.0/
download: >-
  With PhysioNet credentials, download annotations/, train/ and test/ from
  https://physionet.org/content/vindr-cxr/1.0.0/ into one folder. The zip of Kaggle's VinBigData competition
  also serves, but has no Pneumonia label.
labeller: >-
  Three radiologists read each training image independently. A finding is positive where two or three marked
  it, and uncertain where one did. PhysioNet's 3,000 test images carry the radiologists' consensus.
licence:
  name: PhysioNet Credentialed Health Data License 1.5.0, or the Kaggle competition's rules
  slug: other
  url: https://physionet.org/content/vindr-cxr/view-license/1.0.0/
  terms: For research by those who accepted the terms, who may not share it.
  shareable: false
citation: |
  @article{nguyen2022vindrcxr,
    title = {{VinDr-CXR}: An open dataset of chest X-rays with radiologist's annotations},
    author = {Nguyen, Ha Q. and Lam, Khanh and Le, Linh T. and Pham, Hieu H. and others},
    journal = {Scientific Data},
    volume = {9},
    pages = {429},
    year = {2022}
  }
limits:
  - There are no patient IDs. Each image counts as one patient, so someone imaged twice may be in two splits.
  - Kaggle's table has no Pneumonia class, so from that table the column is null.
  - Age and sex are only in the DICOM tags, where they are often empty. A labels-only build has neither.
  - The table has no view; the corpus's authors say that every image is PA.
  - The reader was checked on Kaggle's real table. PhysioNet's tables and the DICOM files were made up for the tests.

reader: vindr
label_source: radiologists
default_view: PA
# Its patients are adults, and its tags give an unknown age as zero.
youngest_age: 1
defaults:
  findings: paper
findings:
  no_finding:
    terms: [No finding]
    reason: Most of the image's radiologists marked nothing.
  pneumonia:
    terms: [Pneumonia]
    reason: In PhysioNet's release only.
  pneumothorax:
    terms: [Pneumothorax]
    reason: The same finding.
  cardiomegaly:
    terms: [Cardiomegaly]
    reason: The same finding.
  lung_cancer:
    narrower: [Nodule/Mass]
    reason: >-
      A lesion on the film, as in the other corpora. PhysioNet's Lung tumor is a diagnosis, and Kaggle's
      table lacks it, so it does not count.
  pleural_effusion:
    terms: [Pleural effusion]
    reason: The same finding.
  ild:
    terms: [ILD]
    title: Interstitial Lung Disease
  enlarged_pa:
    terms: [Enlarged PA]
    title: Enlarged Pulmonary Artery
  fracture:
    narrower: [Clavicle fracture, Rib fracture]
    reason: In PhysioNet's release only.
# Each of these is a finding too, named after its term. Kaggle's table lacks those of the last line.
other_terms: [
  Aortic enlargement, Atelectasis, Calcification, Consolidation, Infiltration, Lung Opacity, Other lesion,
  Pleural thickening, Pulmonary fibrosis,
  COPD, Edema, Emphysema, Lung cavity, Lung cyst, Lung tumor, Mediastinal shift, Other diseases, Tuberculosis,
]
