# Copy into your project and include it from .gitlab-ci.yml:
#
#   include:
#     - local: ci/gate.yml
#   variables:
#     GITTRAIL_SOURCE: git+https://HOST/OWNER/gittrail.git@COMMIT
gittrail:
  stage: test
  image: python:3.13
  needs: []
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH
      when: never
    - if: $CI_COMMIT_BRANCH
  before_script:
    # -I keeps a folder named pip in the checkout from being imported.
    - python -I -m pip install --quiet --no-compile "${GITTRAIL_SOURCE:?Set it to the git URL of gittrail}"
  script:
    # A runner fetches only the pipeline's own ref, and a forced push leaves its previous tip on no branch.
    - git fetch --quiet --no-tags origin '+refs/heads/*:refs/remotes/origin/*'
    - |
      case $CI_COMMIT_BEFORE_SHA in
        *[!0]*) git cat-file -e "$CI_COMMIT_BEFORE_SHA" 2>/dev/null || git fetch --quiet origin "$CI_COMMIT_BEFORE_SHA" || true ;;
      esac
    - gittrail gate --junit gittrail-gate.xml
  artifacts:
    when: always
    reports:
      junit: gittrail-gate.xml
