"""Scripts of public skills that use only the standard library, with input for each. They run natively too."""

import json
import shutil
import subprocess
from pathlib import Path

from bench import ROOT

SKILLS = "alirezarezvani/claude-skills", "7d493fed97e4d57553630e1a2432c1c02bf5b2b3"
COPILOT = "github/awesome-copilot", "ab7544d03d4c49fdd07f5958e1888ad39c4118e2"
ASCEND = "ascend-ai-coding/awesome-ascend-skills", "62a4ecbb198a7bef51e04d5278cad484a5545219"
TRIAGE = "external/gitcode-ascend/msverl-daily-regression-triage"

# The repository, the skill's folder, and a command line in its `scripts`.
SCRIPTS = [
    (SKILLS, "engineering/skills/agent-workflow-designer", "workflow_scaffolder.py sequential --name release"),
    (SKILLS, "engineering/skills/interview-system-designer", "interview_planner.py --role Designer --level mid"),
    (SKILLS, "engineering/skills/mcp-server-builder", "mcp_validator.py --input tools.json"),
    (SKILLS, "engineering/skills/ci-cd-pipeline-builder", "stack_detector.py --repo project"),
    (SKILLS, "product-team/apple-hig-expert/skills/apple-hig-expert", "hig_checker.py contrast '#204080' '#FAFAFA'"),
    (SKILLS, "product-team/skills/experiment-designer", "sample_size_calculator.py --baseline-rate 0.05 --mde 0.2"),
    (SKILLS, "product-team/skills/product-discovery", "assumption_mapper.py assumptions.csv"),
    (SKILLS, "finance/skills/saas-metrics-coach", "quick_ratio_calculator.py --new-mrr 9000 --churned 2500"),
    (COPILOT, "skills/draw-io-diagram-generator", "validate-drawio.py flow.drawio"),
    (COPILOT, "skills/excalidraw-diagram-generator", "split-excalidraw-library.py icons"),
    (COPILOT, "skills/optimize-simplicite-logs", "simplicite-log2json.py server.log"),
    (ASCEND, TRIAGE, "extract_failure_tail.py training.log"),
    (ASCEND, TRIAGE, "parse_result_log.py result.log"),
    (ASCEND, TRIAGE, "rank_candidate_commits.py commits.json"),
    (ASCEND, "skills/training/hccl-test", "parse-hccl-result.py -f markdown bandwidth.txt"),
]


def fetch(into, checkouts):
    """Copies the skills from `checkouts`, which has a folder OWNER+NAME for each repository, or else from GitHub."""
    for (repository, commit), skill, _ in SCRIPTS:
        checkout = (checkouts or ROOT / "target/bench-skills") / repository.replace("/", "+")
        if not (checkout / skill).is_dir():
            git = ["git", "-C", checkout]
            subprocess.run(["git", "init", "--quiet", checkout], check=True)
            url = f"https://github.com/{repository}"
            subprocess.run([*git, "fetch", "--quiet", "--depth=1", url, commit], check=True)
            subprocess.run([*git, "checkout", commit, "--", skill], check=True)
        shutil.copytree(checkout / skill, into / Path(skill).name, dirs_exist_ok=True)


def write_inputs():
    schema = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    tools = [
        {"name": f"get_{n}", "description": "Gives one record by its id.", "inputSchema": schema} for n in range(8)
    ]
    cell = '<mxCell id="c{}" parent="1" vertex="1" style="text;fontSize=18"><mxGeometry/></mxCell>'
    cells = "".join(map(cell.format, range(12)))
    model = f'<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>{cells}</root></mxGraphModel>'
    commits = [{"subject": f"fix the loader, part {n}", "authored_at": f"2026-02-{n + 1:02}"} for n in range(10)]
    entry = "2026-02-03 10:00:{0:02},000|SIMPLICITE|INFO||web|/ui|LOGIN|user{0}|Auth|check|{0}|signed in\n"
    files = {
        "tools.json": json.dumps({"tools": tools}),
        "project/package.json": json.dumps({"scripts": {"lint": "eslint .", "test": "vitest"}}),
        "project/pyproject.toml": '[project]\nname = "demo"\n',
        "assumptions.csv": "assumption,category,risk,certainty\n"
        + "".join(f"Guess {n},desirability,0.{n},0.{9 - n}\n" for n in range(10)),
        "flow.drawio": f'<mxfile><diagram name="Flow">{model}</diagram></mxfile>',
        "icons/set.excalidrawlib": json.dumps({"libraryItems": [{"name": f"Icon {n}"} for n in range(4)]}),
        "server.log": "".join(map(entry.format, range(20))),
        "training.log": "".join(f"step {n} loss 0.{99 - n}\n" for n in range(40)) + "ValueError: the loss is nan\n",
        "result.log": "[0.5, 0.4, 0.3]\n[0.5, 0.4, 0.35]\nmean abs diff: 0.016\n",
        "commits.json": json.dumps(
            {"issue_type": "train_error", "evidence_text": "loader", "repos": {"verl": commits}}
        ),
        "bandwidth.txt": "".join(f"{1024 << n} {20.5 + n} {0.25 * (n + 1)} success\n" for n in range(10)),
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
