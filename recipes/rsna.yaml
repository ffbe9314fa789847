format_version: 1
name: rsna
title: RSNA Pneumonia Detection Challenge
description: >-
  26,684 frontal chest radiographs drawn from ChestX-ray14 (NIH Clinical Center, USA) and labelled again by
  radiologists, for the challenge's training set. Neither corpus is an external test for the other.
homepage: https://www.rsna.org/education/ai-resources-and-training/ai-image-challenge/rsna-pneumonia-detection-challenge-2018
download: >-
  Download the zip of Kaggle's rsna-pneumonia-detection-challenge. To keep each patient in one split, put
  pneumonia-challenge-dataset-mappings_2018.json from RSNA's page beside it.
labeller: Radiologists of the RSNA and the Society of Thoracic Radiology, who read the images.
licence:
  name: RSNA's terms of use and attribution
  slug: other
  url: https://www.rsna.org/education/ai-resources-and-training/ai-image-challenge/rsna-pneumonia-detection-challenge-2018
  terms: >-
    For research, education and commercial use. Whoever shares it credits the NIH Clinical Center as the
    provider, links to https://nihcc.app.box.com/v/ChestXray-NIHCC and to RSNA's page, and cites both papers.
    A copy from Kaggle is also under that competition's rules, so share RSNA's own download.
  shareable: true
citation: |
  @article{shih2019augmenting,
    title = {Augmenting the {National Institutes of Health} Chest Radiograph Dataset with Expert Annotations of Possible Pneumonia},
    author = {Shih, George and Wu, Carol C. and Halabi, Safwan S. and others},
    journal = {Radiology: Artificial Intelligence},
    year = {2019}
  }
  @inproceedings{wang2017chestxray8,
    title = {{ChestX-ray8}: Hospital-scale Chest X-ray Database and Benchmarks on Weakly-Supervised Classification and Localization of Common Thorax Diseases},
    author = {Wang, Xiaosong and Peng, Yifan and Lu, Le and Lu, Zhiyong and Bagheri, Mohammadhadi and Summers, Ronald M.},
    booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
    year = {2017}
  }
limits:
  - The images are ChestX-ray14's, so a model trained on that corpus, or on SIIM-ACR, may have seen them.
  - The column patientId names an image. Patients are known only where the source has RSNA's mapping to ChestX-ray14.
  - A negative is not a healthy chest. Only stage_2_detailed_class_info.csv gives No Finding.
  - The boxes are not kept.
  - The reader was checked on the real labels and headers. The images, classes and mapping were made up for the tests.

reader: rsna
label_source: radiologists
defaults:
  findings: all
  views: PA,AP,UNKNOWN
findings:
  no_finding:
    terms: [Normal]
    reason: The class Normal. No Lung Opacity / Not Normal does not count.
  pneumonia:
    terms: [Target]
    reason: The radiologists drew a box around an opacity that could be pneumonia.
    caution: Pneumonia is an opacity that suggests it, not a diagnosis.
