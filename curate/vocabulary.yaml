# The findings that curate knows by name. A recipe may add its own.
#
#   title      as cards and pages print it
#   synonyms   other words for the same finding; case, spaces and punctuation do not count
#   narrower   findings that it gathers; `curate recipes new` drafts it where a table has one of them
#   may_be     findings that it leaves open, where a draft has those only from their narrower ones
#   predicted_as   outputs of other classifiers that stand for it in a table of predictions
#   meaning    what a reader is asked to judge, where the title alone could mislead
#   caution    a sentence for the card of every dataset that has it
#   disease    false for what may accompany No Finding
findings:
  no_finding:
    title: No Finding
    synonyms: [no findings, normal, healthy, no abnormality]
    meaning: no abnormality of any kind
    disease: false
  pneumonia:
    title: Pneumonia
    narrower: [atypical_pneumonia, bacterial_pneumonia, viral_pneumonia]
    synonyms: [bronchopneumonia]
  pneumothorax:
    title: Pneumothorax
    synonyms: [ptx, tension pneumothorax]
    narrower: [hydropneumothorax, hemopneumothorax]
  cardiomegaly:
    title: Cardiomegaly
    synonyms: [enlarged heart]
  lung_cancer:
    title: Lung Cancer
    narrower: [mass, nodule, multiple_nodules, lung_lesion]
    predicted_as: [lung_lesion]
    meaning: any nodule, mass or lung lesion
    caution: Lung Cancer is a mass or nodule, not a diagnosis.
  pleural_effusion:
    title: Pleural Effusion
    synonyms: [effusion, effusions, pleural effusions]
    narrower: [loculated_pleural_effusion, loculated_fissural_effusion]
  atelectasis:
    title: Atelectasis
    synonyms: [pulmonary atelectasis]
  consolidation:
    title: Consolidation
    may_be: [pneumonia]
  edema:
    title: Edema
    synonyms: [oedema, pulmonary edema, pulmonary oedema]
  infiltration:
    title: Infiltration
    may_be: [pneumonia]
    synonyms: [infiltrate, infiltrates]
    caution: Infiltration is a loose term that overlaps Consolidation and Pneumonia.
  mass:
    title: Mass
    synonyms: [lung mass, pulmonary mass]
  nodule:
    title: Nodule
    synonyms: [nodules, lung nodule, pulmonary nodule]
  emphysema:
    title: Emphysema
    synonyms: [pulmonary emphysema]
  fibrosis:
    title: Fibrosis
    synonyms: [pulmonary fibrosis]
  pleural_thickening:
    title: Pleural Thickening
  hernia:
    title: Hernia
  enlarged_cardiomediastinum:
    title: Enlarged Cardiomediastinum
  lung_opacity:
    title: Lung Opacity
    may_be: [pneumonia]
    synonyms: [opacity, airspace opacity]
  lung_lesion:
    title: Lung Lesion
    synonyms: [nodule/mass, mass/nodule]
    meaning: a nodule or mass
  pleural_other:
    title: Pleural Other
    meaning: pleural thickening, scarring or plaques
  fracture:
    title: Fracture
    synonyms: [fractures]
  support_devices:
    title: Support Devices
    synonyms: [support device]
    meaning: tubes, lines or implants
    disease: false
  covid_19:
    title: COVID-19
    may_be: [pneumonia]
    synonyms: [covid, sars-cov-2]
    caution: COVID-19 is diagnosed by a test, and may not show on the film.
  tuberculosis:
    title: Tuberculosis
    synonyms: [tb]

sets:
  paper: [no_finding, pneumonia, pneumothorax, cardiomegaly, lung_cancer, pleural_effusion]
  nih14: [
    no_finding, atelectasis, cardiomegaly, pleural_effusion, infiltration, mass, nodule, pneumonia,
    pneumothorax, consolidation, edema, emphysema, fibrosis, pleural_thickening, hernia,
  ]
  chexpert5: [atelectasis, cardiomegaly, consolidation, edema, pleural_effusion]
  chexpert14: [
    no_finding, enlarged_cardiomediastinum, cardiomegaly, lung_opacity, lung_lesion, edema, consolidation,
    pneumonia, atelectasis, pneumothorax, pleural_effusion, pleural_other, fracture, support_devices,
  ]

# What shows that a patient was treated. A card counts these by disease, wherever a recipe lists one of the terms.
treatments:
  chest_drain:
    title: Chest drain
    terms: [chest drain, chest drain tube, chest tube, pleural drain, thoracostomy tube]
  airway_tube:
    title: Airway tube
    terms: [endotracheal tube, ett, tracheostomy tube]
  feeding_tube:
    title: Feeding tube
    terms: [feeding tube, nasogastric tube, NSG tube, ngt]
  central_line:
    title: Central line
    terms: [
      central line, central venous catheter, cvc, picc, reservoir central venous catheter,
      central venous catheter via jugular vein, central venous catheter via subclavian vein,
      central venous catheter via umbilical vein,
    ]
  cardiac_device:
    title: Cardiac device
    terms: [pacemaker, defibrillator, dai, single chamber device, dual chamber device]
  heart_surgery:
    title: Sternotomy or heart valve
    terms: [sternotomy, artificial heart valve, artificial aortic heart valve, artificial mitral heart valve]

# Findings that code needs for what they are, so that it names none.
roles:
  devices: support_devices
  # Keys on the reading page. The first two are what the paper's readers most often chose outside its six.
  offered_to_readers: [atelectasis, consolidation, oedema]
  # In a table of verdicts the first names the whole of the second, if the dataset has only that.
  stand_ins: {lung_lesion: lung_cancer}
