# The labels that a panel of radiologists published for some of a corpus's images.
recipe: chestxray14
file: google2019_nih-chest-xray-labels.csv.gz
source:
  authors: Majkowska et al. 2020
  title: >-
    Chest Radiograph Interpretation with Deep Learning Models: Assessment with Radiologist-adjudicated
    Reference Standards and Population-adjusted Evaluation
  url: https://pubs.rsna.org/doi/10.1148/radiol.2019191293

# Each of the file's columns, and the findings that can answer it. The first list that a dataset has whole is
# used, and its findings count together. A yes in any column contradicts the normal class.
questions:
  Fracture: []
  Airspace opacity: []
  Pneumothorax: [[pneumothorax]]
  Nodule or mass: [[lung_cancer], [mass, nodule]]
