"""Labels and ledgers reach the truth, as they were meant, and nothing else."""

import pytest

from millbench.records.errors import InputError

COILS = '[[source]]\nkind = "coils"\nfiles = "coils.csv"\n'
LEDGER = '[[source]]\nkind = "ledger"\nfiles = "ledger.csv"\n'


@pytest.mark.parametrize("name", ["Symptom", "causes"])
def test_truth_in_a_recording_is_refused_until_it_is_left_out(imported, name):
    files = {"pda.csv": f"time_s,fdt_c,{name}\n0,880,1\n1,881,1\n"}
    with pytest.raises(InputError, match="would show methods the answer"):
        imported(files)
    mapping = f'[[source]]\nkind = "signals"\ncolumns = {{ {name} = {{ name = "" }} }}'
    assert imported(files, mapping).data.line.channels == ["fdt_c"]


def test_a_second_label_is_refused(imported):
    with pytest.raises(InputError, match="'label': would show methods the answer"):
        imported({"coils.csv": "coil,Verdict,label\nA,OK,0\nB,NG,1\n"}, COILS + 'columns = { Verdict = "label" }')
    with pytest.raises(InputError, match="label differs from stand to stand"):
        imported({"coils.csv": "coil,stand,label\nA,1,0\nA,2,1\n"}, COILS)


@pytest.mark.parametrize("more", ["", LEDGER.replace("ledger.csv", "coils.csv")])
def test_symptoms_and_causes_in_a_coil_table_go_to_the_ledger(imported, more):
    result = imported({"coils.csv": "coil,X1,label,symptom,causes\nA,1,0,,\nB,2,1,cold,Cold head\n"}, COILS + more)
    assert result.data.coils.columns.tolist() == ["campaign", "X1"]
    assert result.truth.ledger.to_numpy().tolist() == [["B", "cold", ["cold_head"]]]


def test_a_ledger_row_counts_only_if_it_names_a_fault_of_a_coil_not_labelled_sound(imported):
    files = {
        "coils.csv": "coil,X1,label\nA,1,OK\nB,1,\nC,1,\nD,1,\nE,1,\nF,1,NG\n",
        "ledger.csv": "coil,symptom,causes\nA,cold,zoom lost\nB,,\nC,OK,-\nD,none,none\nE,cold,\n",
    }
    result = imported(files, COILS + LEDGER)
    assert result.truth.coils["defective"].tolist() == [False, None, None, None, True, True]
    assert result.unused == ["ledger.csv,3,5,,B,no symptom or cause", "ledger.csv,2,2,,A,its coil is labelled sound"]
    assert "Coil 'A' is labelled sound, but" in str(result.report)


def test_a_sign_is_part_of_a_label(imported):
    result = imported({"coils.csv": "coil,label\n1,a +\n2,A-\n3,A\n4,A++\n5,-\n"}, COILS + 'sound = ["A+", "A"]')
    assert result.truth.coils["defective"].tolist() == [False, True, False, True, None]
