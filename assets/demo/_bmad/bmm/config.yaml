user_name: Captain
project_name: harbor
communication_language: English
document_output_language: English
output_folder: out
planning_artifacts: "{project-root}/out/plans"
